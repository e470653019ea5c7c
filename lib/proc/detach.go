package proc

import (
	"os"
	"os/exec"
	"syscall"
)

// StartDetached starts this program again in a session of its own, with the same streams. Unlike a
// Child, it outlives this process. argv starts with the program's name, and files become descriptors 3 and up.
func StartDetached(argv, env []string, files ...*os.File) (*os.Process, error) {
	cmd := exec.Command(Self())
	cmd.Args = argv
	cmd.Env = append(DetachedEnv(), env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.ExtraFiles = files
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return cmd.Process, nil
}
