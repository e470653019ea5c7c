package tty

import (
	"os"

	"golang.org/x/sys/unix"
)

// The requests that read and set a terminal's mode.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)

// DropTypeAhead discards what was typed and not yet read.
func DropTypeAhead(terminal *os.File) {
	_ = unix.IoctlSetInt(int(terminal.Fd()), unix.TCFLSH, unix.TCIFLUSH) // fails only on a terminal that is gone
}
