package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Remove removes files and folders in order, and returns the space that this
// frees: a file that has another link frees none.
func Remove(paths ...string) (freed int64, err error) {
	for _, path := range paths {
		_ = filepath.Walk(path, func(_ string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode().IsRegular() && !Shared(info) {
				freed += info.Size()
			}
			return nil // RemoveAll reports what matters
		})
		if err := os.RemoveAll(path); err != nil {
			return freed, err
		}
	}
	return freed, nil
}

// RemoveOlder removes the entries of dir that have not changed for age.
func RemoveOlder(dir string, age time.Duration) (int64, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	var old []string
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) >= age {
			old = append(old, filepath.Join(dir, entry.Name()))
		}
	}
	return Remove(old...)
}

// RemoveStaged removes, anywhere under dir, the half-made copies that a killed Copy left at least age ago.
func RemoveStaged(dir string, age time.Duration) (int64, error) {
	var old []string
	_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && strings.HasPrefix(info.Name(), stagedPrefix) && time.Since(info.ModTime()) >= age {
			old = append(old, path)
		}
		return nil // what cannot be listed cannot be removed either
	})
	return Remove(old...)
}
