package content

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
	"perclst/lib/git"
)

// Require fails unless the store or the user's repository has the After of each of files.
func (s *Store) Require(ctx context.Context, files []Edit) error {
	sizes, err := s.Repo(ctx).Sizes(objectsOf(files))
	if err != nil {
		return err
	}
	for _, file := range files {
		if _, found := sizes[file.After.Object]; !found {
			return pruned(file.Path)
		}
	}
	return nil
}

func objectsOf(files []Edit) []string {
	objects := make([]string, len(files))
	for i, file := range files {
		objects[i] = file.After.Object
	}
	return objects
}

// Fill is Unpack for all the files of a new work tree. The next capture of root need not read them.
func (s *Store) Fill(ctx context.Context, root string, files []Edit) (map[string]*git.Written, error) {
	written, err := s.Unpack(ctx, root, files)
	if err != nil {
		return nil, err
	}
	s.rememberWritten(root, written)
	return written, nil
}

// rememberWritten notes the stamps of a new work tree's files. Nobody else has written to them yet, so only the
// newest can change within their stamp's time.
func (s *Store) rememberWritten(root string, written map[string]*git.Written) {
	finished := time.Now()
	nodes := make([]*node, 0, len(written))
	for _, file := range written {
		n := &node{stamp: stampOf(&file.Stat), object: file.Object}
		n.settled = n.object != "" && n.isOlderThan(finished)
		nodes = append(nodes, n)
	}
	s.writeCache(root, nodes)
}

// filesPerGit makes it worth starting git, and still lets a large work tree use several cores.
const filesPerGit = 2000

// Unpack creates the After of each of files under root. It replaces nothing, and copies nothing into the store.
func (s *Store) Unpack(ctx context.Context, root string, files []Edit) (map[string]*git.Written, error) {
	batches := slices.Collect(slices.Chunk(files, filesPerGit))
	results := make([][]*git.Written, len(batches))
	err := inParallel(ctx, len(batches), func(i int) (err error) {
		results[i], err = s.unpackBatch(ctx, root, batches[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	written := make(map[string]*git.Written, len(files))
	for i, file := range slices.Concat(results...) {
		written[files[i].Path] = file
	}
	return written, nil
}

func (s *Store) unpackBatch(ctx context.Context, root string, files []Edit) (written []*git.Written, err error) {
	var madeFolder string
	err = s.Repo(ctx).ReadBlobs(objectsOf(files), func(size int64, blob io.Reader) error {
		file := files[len(written)]
		path := filepath.Join(root, file.Path)
		if folder := filepath.Dir(path); folder != madeFolder {
			if err := os.MkdirAll(folder, fs.ModePerm); err != nil {
				return err
			}
			madeFolder = folder
		}
		object, err := s.unpackOne(path, file.After, size, blob)
		if err != nil {
			return err
		}
		if object != file.After.Object { // git does not check it, and passes over one that is missing
			return damaged("of "+file.Path, errors.New("git gave other bytes"))
		}
		result := &git.Written{Object: object}
		written = append(written, result)
		return unix.Lstat(path, &result.Stat)
	})
	if err == nil && len(written) < len(files) {
		return nil, pruned(files[len(written)].Path)
	}
	return written, err
}

// unpackOne creates a file or a link, and returns the object of the bytes that it was given.
func (s *Store) unpackOne(path string, version Version, size int64, blob io.Reader) (string, error) {
	if version.Kind == Link {
		var target strings.Builder
		object, err := s.encode(io.Discard, size, io.TeeReader(blob, &target))
		if err != nil {
			return "", err
		}
		return object, os.Symlink(target.String(), path)
	}
	// With O_NONBLOCK, which a file ignores, Go spares four system calls.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|unix.O_NONBLOCK, disk.FileMode)
	if err != nil {
		return "", err
	}
	object, err := s.encode(io.Discard, size, io.TeeReader(blob, file))
	return object, errors.Join(err, file.Chmod(version.Mode), file.Close())
}
