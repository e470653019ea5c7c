package workspace

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"perclst/lib/content"
)

// manyFiles is the number from which one wait for the whole disk is quicker than one for each file.
const manyFiles = 100

var stagedPattern = regexp.MustCompile(`^\.perclst-[0-9a-f]{14}-\d+\.tmp$`)

func stagedName(id string, n int) string { return fmt.Sprintf(".perclst-%s-%d.tmp", id, n) }

func isStaged(name string) bool { return stagedPattern.MatchString(path.Base(name)) }

// stage puts each new version beside its place, under a temporary name. A full disk or a missing object thus stops the
// write while the user's files are as they were.
func (w *Write) stage(r *record) error {
	for _, s := range w.steps {
		if s.removes() {
			continue
		}
		if err := w.stageVersion(s, r.Staged[s.Path]); err != nil {
			return fmt.Errorf("write %s: %w", s.Path, err)
		}
	}
	if len(w.steps) >= manyFiles {
		return syncDisk(w.tree.root)
	}
	return nil
}

func (w *Write) stageVersion(s step, staged string) error {
	if err := checkpoint(); err != nil {
		return err
	}
	from, err := w.change.Open(s.After.Object)
	if err != nil {
		return err
	}
	defer from.Close()
	if s.After.Kind == content.Link {
		return w.stageLink(s, from, w.tree.full(staged))
	}
	return w.stageFile(s, from, w.tree.full(staged))
}

// verify makes sure that the bytes that Open gave are those that the change names.
func (w *Write) verify(s step, size int64, from io.ReaderAt) error {
	object, err := w.tree.blobID(size, io.NewSectionReader(from, 0, size), io.Discard)
	if err != nil {
		return err
	}
	if object != s.After.Object {
		return fmt.Errorf("its stored copy %s is damaged", s.After.Object)
	}
	return nil
}

func (w *Write) stageLink(s step, from io.Reader, staged string) error {
	target, err := io.ReadAll(io.LimitReader(from, unix.PathMax+1))
	if err != nil {
		return err
	}
	if err := w.verify(s, int64(len(target)), bytes.NewReader(target)); err != nil {
		return err
	}
	return os.Symlink(string(target), staged)
}

func (w *Write) stageFile(s step, from io.Reader, staged string) error {
	followsUmask := w.change.undoes == nil && s.Before.Kind != content.File && s.After.Mode == gitMode(s.After.Mode)
	initial := os.FileMode(0o600)
	if followsUmask {
		initial = s.After.Mode
	}
	file, err := os.OpenFile(staged, os.O_RDWR|os.O_CREATE|os.O_EXCL, initial)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := checkpoint(); err != nil {
		return err
	}
	size, err := io.Copy(file, from)
	if err != nil {
		return err
	}
	if err := w.verify(s, size, file); err != nil {
		return err
	}
	if s.Before.Kind == content.File {
		keepOwner(w.tree.full(s.Path), file)
		keepAttributes(w.tree.full(s.Path), file)
	}
	if !followsUmask {
		if err := file.Chmod(s.After.Mode); err != nil {
			return err
		}
	}
	if len(w.steps) < manyFiles {
		if err := unix.Fsync(int(file.Fd())); err != nil {
			return err
		}
	}
	return file.Close()
}

// keepOwner gives a file the group and the owner of the one that it replaces, as far as the user may.
func keepOwner(old string, file *os.File) {
	info, err := os.Lstat(old)
	if err != nil {
		return
	}
	stat := info.Sys().(*syscall.Stat_t)
	if err := file.Chown(int(stat.Uid), int(stat.Gid)); err != nil {
		_ = file.Chown(-1, int(stat.Gid))
	}
}

// keepAttributes gives a file the extended attributes of the one that it replaces, as far as the user may. Linux keeps
// access lists in them, and a Mac its tags.
func keepAttributes(old string, file *os.File) {
	names := readAttribute(func(to []byte) (int, error) { return unix.Llistxattr(old, to) })
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name == "" || name == "security.capability" { // it was granted to the old program
			continue
		}
		value := readAttribute(func(to []byte) (int, error) { return unix.Lgetxattr(old, name, to) })
		_ = unix.Fsetxattr(int(file.Fd()), name, value, 0)
	}
}

// readAttribute makes a call that gives the size when it has no buffer, and then the bytes.
func readAttribute(call func([]byte) (int, error)) []byte {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil
	}
	value := make([]byte, size)
	size, err = call(value)
	if err != nil {
		return nil
	}
	return value[:size]
}

// removeStaged removes the temporary files that a write has left in the tree.
func (r *record) removeStaged() error {
	for _, staged := range r.Staged {
		if err := os.Remove(filepath.Join(r.Root, staged)); err != nil && !isMissing(err) {
			return err
		}
	}
	return nil
}
