package tty

import (
	"os"

	"golang.org/x/sys/unix"
)

// The requests that read and set a terminal's mode.
const (
	GetTermios = unix.TIOCGETA
	SetTermios = unix.TIOCSETA
)

// DropTypeAhead discards what was typed and not yet read.
func DropTypeAhead(terminal *os.File) {
	_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCFLUSH, unix.TCIFLUSH) // fails only if it is gone
}
