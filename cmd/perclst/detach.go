package main

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/proc"
	"perclst/lib/run"
)

// detachedVariable tells a process that it is the detached copy, and that descriptor 3 leads to the original.
const detachedVariable = "PERCLST_DETACHED"

type detachFlag struct {
	Detach bool `short:"d" long:"detach" description:"print the id and return, leaving it to run"`
}

func (f *detachFlag) detaches() bool { return f.Detach }

// launch runs the same command in a session of its own. That copy has our
// streams until it has checked its arguments, so it reports its own errors.
func launch(name string, argv []string) error {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := exec.Command(proc.Self())
	cmd.Args = append([]string{"perclst", "--builtin", name}, argv...)
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), detachedVariable+"=1"), &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = os.Stdin, os.Stdout, os.Stderr, []*os.File{writeEnd}
	ctx, _ := cli.Interruptible()
	if err := cmd.Start(); err != nil {
		return err
	}
	writeEnd.Close()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	if n, _ := readEnd.Read(make([]byte, 1)); n == 1 {
		return nil
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() < 0 {
		return cmp.Or(context.Cause(ctx), err)
	}
	return cli.Exit(cmd.ProcessState.ExitCode())
}

// isDetachedCopy also hides that from the children.
func isDetachedCopy() bool {
	if os.Getenv(detachedVariable) == "" {
		return false
	}
	syscall.CloseOnExec(3)
	return os.Unsetenv(detachedVariable) == nil
}

// letGo prints the run's id, gives up the user's streams, and lets the original process exit.
func (a *app) letGo(id string, described any) {
	if err := a.report(described, "%s", id); err != nil {
		a.Log.Warn("not_printed", "%s is running, but its id could not be printed: %v", id, err)
	}
	a.Log.Plain = false
	null, _ := os.OpenFile(os.DevNull, os.O_RDWR, 0) // it is always there
	stderr, err := disk.Open(run.LogOf(a.Store, id).StderrPath(), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		stderr = null
	}
	for descriptor, file := range []*os.File{null, null, stderr} {
		_ = unix.Dup2(int(file.Fd()), descriptor) // both are open
	}
	_, _ = syscall.Write(3, []byte{1}) // the original may have been killed
	_ = syscall.Close(3)
}
