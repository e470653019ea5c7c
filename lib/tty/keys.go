package tty

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// GlanceTime is how long a question is in sight before a key can answer it, where keys have other uses too.
// It is longer than the gap between two keys of a word.
const GlanceTime = 600 * time.Millisecond

// Keys reads what is typed at a live view. Use it only while holding the Lock, and in the foreground.
type Keys struct {
	fd    int
	found *unix.Termios
}

// NewKeys reads from a terminal that is open for reading and writing, as stderr usually is.
func NewKeys(terminal *os.File) *Keys { return &Keys{fd: int(terminal.Fd())} }

// Poll returns what has been typed, without waiting. It sets the mode each
// time, because the shell resets it when the job is suspended. Ctrl-C still signals.
func (k *Keys) Poll() string {
	mode, err := unix.IoctlGetTermios(k.fd, GetTermios)
	if err != nil {
		return ""
	}
	if k.found == nil {
		k.found = new(*mode)
	}
	mode.Lflag &^= unix.ICANON | unix.ECHO
	mode.Cc[unix.VMIN] = 0
	mode.Cc[unix.VTIME] = 0
	if err := unix.IoctlSetTermios(k.fd, SetTermios, mode); err != nil {
		return ""
	}
	var typed [4096]byte
	n, _ := unix.Read(k.fd, typed[:]) // -1 if it is not readable
	return string(typed[:max(n, 0)])
}

// Restore puts the terminal's mode back.
func (k *Keys) Restore() {
	if k != nil && k.found != nil {
		_ = unix.IoctlSetTermios(k.fd, SetTermios, k.found) // fails only on a terminal that is gone
	}
}

// AwaitKey reports whether there is a key to read within some time, or may be. It leaves the key unread.
func AwaitKey(terminal *os.File, limit time.Duration) bool {
	fd := int(terminal.Fd())
	for deadline := time.Now().Add(limit); ; {
		var readable unix.FdSet
		readable.Set(fd)
		left := unix.NsecToTimeval(max(0, time.Until(deadline).Nanoseconds()))
		ready, err := unix.Select(fd+1, &readable, nil, nil, &left) // macOS cannot poll /dev/tty
		if !errors.Is(err, unix.EINTR) {
			return ready != 0
		}
	}
}
