package content

import (
	"bufio"
	"bytes"
	"compress/zlib"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
)

// errChanging says that a file did not have the size that it had a moment before.
var errChanging = errors.New("it changed while it was read")

var (
	buffers     = sync.Pool{New: func() any { return new([64 << 10]byte) }}
	compressors = sync.Pool{New: func() any {
		compressor, _ := zlib.NewWriterLevel(nil, zlib.BestSpeed) // the level is valid
		return compressor
	}}
)

func (s *Store) objectPath(object string) string {
	split := min(2, len(object))
	return filepath.Join(s.ObjectsDir(), object[:split], filepath.Base(object[split:]))
}

// reuse reports whether the store has its own copy of an object, and keeps that copy young for gc.
func (s *Store) reuse(object string) bool {
	path := s.objectPath(object)
	info, err := os.Lstat(path)
	if err != nil || info.Size() == 0 { // as a power cut leaves it
		return false
	}
	if now := time.Now(); now.Sub(info.ModTime()) > settled/2 {
		_ = os.Chtimes(path, now, now) // a store that cannot be written cannot be collected either
	}
	return true
}

// encode writes a blob as git hashes it, and returns its id.
func (s *Store) encode(w io.Writer, size int64, data io.Reader) (string, error) {
	sum := s.newHash()
	w = io.MultiWriter(sum, w)
	if _, err := fmt.Fprintf(w, "blob %d\x00", size); err != nil {
		return "", err
	}
	buffer := buffers.Get().(*[64 << 10]byte)
	defer buffers.Put(buffer)
	copied, err := io.CopyBuffer(w, io.LimitReader(data, size), buffer[:])
	if err != nil {
		return "", err
	}
	if copied != size {
		return "", errChanging
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// write stores a blob.
func (s *Store) write(size int64, data io.Reader) (string, error) {
	staged, err := os.CreateTemp(s.ObjectsDir(), "tmp_obj_")
	if err != nil {
		return "", err
	}
	defer os.Remove(staged.Name())
	defer staged.Close()
	buffered := bufio.NewWriter(staged)
	compressor := compressors.Get().(*zlib.Writer)
	defer compressors.Put(compressor)
	compressor.Reset(buffered)
	object, err := s.encode(compressor, size, data)
	if err != nil {
		return "", err
	}
	if err := compressor.Close(); err != nil {
		return "", err
	}
	if err := buffered.Flush(); err != nil {
		return "", err
	}
	if err := staged.Close(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(s.objectPath(object)), disk.DirMode); err != nil {
		return "", err
	}
	return object, os.Rename(staged.Name(), s.objectPath(object))
}

// Add stores data, and returns its object.
func (s *Store) Add(data []byte) (string, error) {
	object, err := s.encode(io.Discard, int64(len(data)), bytes.NewReader(data))
	if err != nil || s.reuse(object) {
		return object, err
	}
	return s.write(int64(len(data)), bytes.NewReader(data))
}

// Keep copies both sides of edits into the store, where the user's git gc cannot take them.
func (s *Store) Keep(ctx context.Context, edits []Edit) error { return s.KeepFrom(s.Repo(ctx), edits) }

// KeepFrom is Keep for objects that another repository has.
func (s *Store) KeepFrom(repo git.Repo, edits []Edit) error {
	borrowed := map[string]string{} // the path of each object
	for _, edit := range edits {
		for _, version := range []Version{edit.Before, edit.After} {
			if version.Kind != Absent && !s.reuse(version.Object) {
				borrowed[version.Object] = edit.Path
			}
		}
	}
	if len(borrowed) == 0 {
		return nil
	}
	err := repo.ReadBlobs(slices.Sorted(maps.Keys(borrowed)), func(size int64, blob io.Reader) error {
		object, err := s.write(size, blob)
		delete(borrowed, object)
		return err
	})
	if err != nil || len(borrowed) == 0 {
		return err
	}
	return pruned(slices.Min(slices.Collect(maps.Values(borrowed))))
}

func pruned(path string) error {
	return fault.Errorf(fault.Failed, "git has pruned a version of %q that is needed", path)
}

// Open returns the bytes of an object. It starts git only for one that Keep has not copied.
// Reading fails at the end if they are not the right bytes.
func (s *Store) Open(object string) (io.ReadCloser, error) {
	wanted := []Edit{{Path: object, After: Version{Kind: File, Object: object}}}
	if err := s.Keep(context.Background(), wanted); err != nil {
		return nil, err
	}
	file, err := os.Open(s.objectPath(object))
	if err != nil {
		return nil, err
	}
	inflated, err := zlib.NewReader(file)
	if err != nil {
		return nil, errors.Join(damaged(file.Name(), err), file.Close())
	}
	blob := &blobReader{file: file, object: object, sum: s.newHash()}
	blob.rest = bufio.NewReader(io.TeeReader(inflated, blob.sum))
	if _, err := blob.rest.ReadSlice(0); err != nil {
		return nil, errors.Join(damaged(file.Name(), err), file.Close())
	}
	return blob, nil
}

func damaged(path string, cause error) error {
	return fmt.Errorf("the stored copy %s is damaged: %w", path, cause)
}

type blobReader struct {
	file   *os.File
	object string
	sum    hash.Hash
	rest   *bufio.Reader
}

func (b *blobReader) Read(p []byte) (int, error) {
	n, err := b.rest.Read(p)
	switch {
	case err == nil:
		return n, nil
	case !errors.Is(err, io.EOF):
		return n, damaged(b.file.Name(), err)
	case hex.EncodeToString(b.sum.Sum(nil)) != b.object:
		return n, damaged(b.file.Name(), errors.New("it holds other bytes"))
	}
	return n, io.EOF
}

func (b *blobReader) Close() error { return b.file.Close() }

// readOwn returns an object that only the store ever had.
func (s *Store) readOwn(object string) ([]byte, error) {
	if !s.reuse(object) {
		return nil, fmt.Errorf("the record of the files, %s, is gone: %w", s.objectPath(object), fs.ErrNotExist)
	}
	blob, err := s.Open(object)
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return io.ReadAll(blob)
}
