package proc

import (
	"os"
	"os/exec"
)

// Mark is unused: an Owner has taken its place.
type Mark struct{}

// NewMark returns a Mark.
func NewMark() Mark { return Mark{} }

// Prepare does nothing: a keeper starts with its child.
func Prepare() (done func()) { return func() {} }

// Start starts cmd on this process's terminal, with no owner.
func Start(cmd *exec.Cmd) (*Child, error) {
	return Command{
		Path: cmd.Path, Args: cmd.Args[1:], Dir: cmd.Dir, Foreground: true,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: cmd.Stderr,
	}.Start()
}
