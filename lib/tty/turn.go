package tty

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// Turn is the right to use the terminal, shared by all perclst processes on it:
// a question holds it until answered, and a run's output takes it for each write.
// It is one byte of one file, chosen by the session that the terminal controls.
type Turn struct {
	file    *os.File // nil if there is nowhere to lock: then every turn is granted
	session int
}

// NewTurn returns this terminal's turn, not yet taken.
func NewTurn() *Turn {
	turn := new(Turn)
	turn.session, _ = unix.Getsid(0) // cannot fail for the caller itself
	if home, err := home.Find(); err == nil {
		turn.file, _ = disk.Open(home.Lock("terminal"), os.O_RDWR)
	}
	return turn
}

func (t *Turn) lock(command int, kind int16) error {
	if t.file == nil {
		return nil
	}
	return unix.FcntlFlock(t.file.Fd(), command, &unix.Flock_t{Type: kind, Start: int64(t.session), Len: 1})
}

// Wait takes the turn.
func (t *Turn) Wait() {
	for err := error(unix.EINTR); errors.Is(err, unix.EINTR); {
		err = t.lock(unix.F_SETLKW, unix.F_WRLCK)
	}
}

// Try takes the turn unless another process has it.
func (t *Turn) Try() bool {
	err := t.lock(unix.F_SETLK, unix.F_WRLCK)
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES)
}

// Release gives the turn back.
func (t *Turn) Release() {
	_ = t.lock(unix.F_SETLK, unix.F_UNLCK) // it ends with the process in any case
}
