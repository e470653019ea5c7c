// Package disk holds the file operations that perclst's stores share: private
// modes, atomic replacement and locks.
package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// The modes of all that perclst stores.
const (
	DirMode  = 0o700
	FileMode = 0o600
)

// Replace puts what write produces at path, whole and synced, or leaves the old file alone.
func Replace(path string, write func(io.Writer) error) error {
	return stage(path, write, func(pending *renameio.PendingFile) error {
		if err := pending.CloseAtomicallyReplace(); err != nil {
			return err
		}
		return flush(filepath.Dir(path))
	})
}

// Create is Replace without the wait for the disk, for a new file that was made from another.
func Create(path string, write func(io.Writer) error) error {
	return stage(path, write, func(pending *renameio.PendingFile) error { return os.Rename(pending.Name(), path) })
}

func stage(path string, write func(io.Writer) error, commit func(*renameio.PendingFile) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, DirMode); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(dir), renameio.WithStaticPermissions(FileMode))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // at worst a hidden temporary file stays
	if err := write(pending); err != nil {
		return err
	}
	return commit(pending)
}

// Link makes to the same file as from, replacing what is there. Where a hard link cannot be made, it copies.
func Link(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), DirMode); err != nil {
		return err
	}
	staged := filepath.Join(filepath.Dir(to), "."+rand.Text())
	if err := os.Link(Real(from), staged); err == nil {
		defer os.Remove(staged) // renaming onto the same file leaves both names
		return os.Rename(staged, to)
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	return Replace(to, func(w io.Writer) error {
		_, err := io.Copy(w, source)
		return err
	})
}

// WriteFile is Replace for bytes.
func WriteFile(path string, data []byte) error {
	return Replace(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

func flush(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

// Open opens or creates a private file, making its folder if need be.
func Open(path string, flag int) (*os.File, error) {
	file, err := os.OpenFile(path, flag|os.O_CREATE, FileMode)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := os.MkdirAll(filepath.Dir(path), DirMode); err != nil {
		return nil, err
	}
	return os.OpenFile(path, flag|os.O_CREATE, FileMode)
}

// Move renames a file, across devices too. It is in one place or both at every moment.
func Move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), DirMode); err != nil {
		return err
	}
	err := os.Rename(from, to)
	if !errors.Is(err, syscall.EXDEV) {
		return err
	}
	if err := Link(from, to); err != nil {
		return err
	}
	return os.Remove(from)
}

// TempFile returns a private file that has no name, and so is gone once it is closed.
func TempFile() (*os.File, error) {
	file, err := os.CreateTemp("", "perclst-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
