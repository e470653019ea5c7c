package snapshot

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// visit is a run's stay in a work tree. The runs there hold one file locked together, and each adds a byte to it.
type visit struct {
	file *os.File
	// first says that no other run was there when this one came.
	first bool
	// size is that of the file with this run's byte.
	size int64
}

func visitsPath(home home.Dir, root string) string {
	return home.Lock(fmt.Sprintf("tree-%.12x", sha256.Sum256([]byte(root))))
}

// joinedSince reports whether another run may have come to the work tree since an open turn began.
func joinedSince(home home.Dir, turn Recording) bool {
	if turn.Visits == 0 { // it only watches
		return false
	}
	info, err := os.Stat(visitsPath(home, turn.Root))
	return err != nil || info.Size() != turn.Visits
}

// enter announces a run in the work tree at root.
func enter(home home.Dir, root string) (*visit, error) {
	file, err := disk.Open(visitsPath(home, root), os.O_RDWR|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	v := &visit{file: file}
	if err := v.announce(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return v, nil
}

func (v *visit) announce() (err error) {
	v.first = syscall.Flock(int(v.file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	if _, err := v.file.Write([]byte{0}); err != nil {
		return err
	}
	v.size, err = v.file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	return syscall.Flock(int(v.file.Fd()), syscall.LOCK_SH)
}

// overlapped reports whether another run may have been in the work tree during this visit.
func (v *visit) overlapped() bool {
	info, err := v.file.Stat()
	return err != nil || !v.first || info.Size() != v.size
}

func (v *visit) leave() { v.file.Close() }
