package disk

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// stagedPrefix starts the name of a copy that is not whole yet.
const stagedPrefix = ".copying-"

// Copy replaces to with a file of its own that has the content and the modification time of from.
// It is a reflink where the file system has them. Like Create, it does not wait for the disk.
func Copy(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), DirMode); err != nil {
		return err
	}
	staged := filepath.Join(filepath.Dir(to), stagedPrefix+rand.Text())
	defer os.Remove(staged)
	if err := clone(source, staged); err != nil {
		if err := copyBytes(source, staged); err != nil {
			return err
		}
	}
	if err := os.Chtimes(staged, time.Time{}, info.ModTime()); err != nil {
		return err
	}
	return os.Rename(staged, to)
}

func copyBytes(source *os.File, to string) error {
	file, err := Open(to, os.O_WRONLY)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, source)
	return errors.Join(err, file.Close())
}

// Append adds what write produces to the end of a file. If that fails, the file is left as it was.
// The caller keeps other writers away.
func Append(path string, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	if err := write(file); err != nil {
		return errors.Join(err, file.Truncate(size))
	}
	return file.Close()
}

// Sync waits until a file and its name are on the disk.
func Sync(path string) error {
	if err := flush(path); err != nil {
		return err
	}
	return flush(filepath.Dir(path))
}

// Shared reports whether a file has another name, through which it can be overwritten.
func Shared(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// Unshare replaces each hard link at or under path with a copy.
func Unshare(path string) error {
	return filepath.Walk(path, func(file string, info fs.FileInfo, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || !info.Mode().IsRegular() || !Shared(info) {
			return err
		}
		return Copy(file, file)
	})
}
