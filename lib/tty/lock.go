package tty

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// Lock is the right to use the terminal, shared by all perclst processes on it:
// a question holds it until answered, and a run's output takes it for each write.
// It is one byte of one file, chosen by the session that the terminal controls.
type Lock struct {
	file    *os.File // nil if there is nowhere to lock: then it is always granted
	session int
}

// NewLock returns this terminal's lock, not yet taken.
func NewLock() *Lock {
	lock := new(Lock)
	lock.session, _ = unix.Getsid(0) // cannot fail for the caller itself
	if home, err := home.Find(); err == nil {
		lock.file, _ = disk.Open(home.Lock("terminal"), os.O_RDWR)
	}
	return lock
}

func (l *Lock) set(command int, kind int16) error {
	if l.file == nil {
		return nil
	}
	return unix.FcntlFlock(l.file.Fd(), command, &unix.Flock_t{Type: kind, Start: int64(l.session), Len: 1})
}

// Wait takes the lock.
func (l *Lock) Wait() {
	for {
		if err := l.set(unix.F_SETLKW, unix.F_WRLCK); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// Try takes the lock unless another process has it.
func (l *Lock) Try() bool {
	err := l.set(unix.F_SETLK, unix.F_WRLCK)
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES)
}

// Release gives the lock back.
func (l *Lock) Release() {
	_ = l.set(unix.F_SETLK, unix.F_UNLCK) // it ends with the process in any case
}
