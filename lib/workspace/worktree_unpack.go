package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/content"
	"perclst/lib/disk"
)

// unpackAll puts the After of each edit into a new worktree.
func unpackAll(ctx context.Context, store *content.Store, root string, files []content.Edit) error {
	for _, file := range files {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := unpack(store, filepath.Join(root, file.Path), file.After); err != nil {
			return err
		}
	}
	return nil
}

func unpack(store *content.Store, to string, version content.Version) error {
	from, err := store.Open(version.Object)
	if err != nil {
		return err
	}
	defer from.Close()
	if err := os.MkdirAll(filepath.Dir(to), fs.ModePerm); err != nil {
		return err
	}
	if version.Kind == content.File {
		return createFile(to, version.Mode, from)
	}
	target, err := io.ReadAll(from)
	if err != nil {
		return err
	}
	return os.Symlink(string(target), to)
}

func createFile(path string, mode fs.FileMode, from io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
