package content

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/git"
	"perclst/lib/text"
)

// Options tune a capture. The zero value sets no limit.
type Options struct {
	// MaxFile is the size over which a file is left out, unless git has it already.
	MaxFile int64
	// MaxUntracked is the most that new untracked files may add, and stops at a folder that should be ignored.
	MaxUntracked int64
	// Own are perclst's folders outside its home.
	Own []string
	// Since is an earlier capture of the same work tree by this process. It only saves time.
	Since State
}

// Capture records the tracked and the unignored files of the work tree at root, as they are on disk.
// It reads only those that neither the last capture of root nor git's index knows to be unchanged.
func (s *Store) Capture(ctx context.Context, root string, options Options) (State, error) {
	began := time.Now()
	remembered := make(chan *stampCache, 1)
	go func() { remembered <- s.readCache(root) }()
	repo := git.Repo{Dir: root}.Until(ctx)
	index := options.Since.currentIndex()
	if index == nil {
		var err error
		index, err = readIndex(repo)
		if err != nil {
			return State{}, err
		}
	}
	nodes, err := walk(ctx, root, index, append([]string{string(s.home)}, options.Own...))
	if err != nil {
		return State{}, err
	}
	cache := <-remembered
	unknown := s.recall(nodes, cache)
	uncached := len(unknown)
	unknown = vouch(repo, unknown)
	vouched := uncached - len(unknown)
	if err := options.leaveOutLarge(repo, unknown); err != nil {
		return State{}, err
	}
	unknown = slices.DeleteFunc(unknown, func(n *node) bool { return n.reason != "" })
	if err := options.checkUntracked(unknown); err != nil {
		return State{}, err
	}
	if err := inParallel(ctx, len(unknown), func(i int) error { return s.take(root, unknown[i]) }); err != nil {
		return State{}, err
	}
	if vouched+len(unknown) > 0 {
		s.writeCache(root, nodes)
	}
	entries := entriesOf(nodes)
	state, err := s.save(entries)
	if err != nil {
		return State{}, err
	}
	state.seen = &sighting{began, index, nodes, entries}
	return state, nil
}

// recall gives the unchanged files their objects, and returns the files that must be read.
func (s *Store) recall(nodes []*node, cache *stampCache) (unknown []*node) {
	for _, n := range nodes {
		if n.reason != "" {
			continue
		}
		if object, known := cache.objectOf(n.stamp); known && (n.borrows(object) || s.reuse(object)) {
			n.object = object
			n.settled = true
		} else {
			unknown = append(unknown, n)
		}
	}
	return unknown
}

// borrows reports whether the user's repository has the object. After git add -N it may lack the empty one.
func (n *node) borrows(object string) bool { return object == n.indexed && n.size > 0 }

func (o Options) leaveOutLarge(repo git.Repo, nodes []*node) error {
	var large []*node
	var tracked []string
	for _, n := range nodes {
		if o.MaxFile == 0 || n.size <= o.MaxFile {
			continue
		}
		large = append(large, n)
		if n.indexed != "" {
			tracked = append(tracked, n.indexed)
		}
	}
	sizes, err := repo.Sizes(tracked)
	if err != nil {
		return err
	}
	for _, n := range large {
		if sizes[n.indexed] != n.size { // then git does not have these bytes
			n.reason = Large
		}
	}
	return nil
}

func (o Options) checkUntracked(nodes []*node) error {
	var count int
	var size int64
	for _, n := range nodes {
		if n.indexed == "" {
			count++
			size += max(n.size, 32<<10) // each file costs time, however small
		}
	}
	if o.MaxUntracked > 0 && size > o.MaxUntracked {
		return fmt.Errorf("%s are untracked, which is too much; add them to .gitignore", text.Count(count, "file"))
	}
	return nil
}

// take reads a file, and stores it unless the store or the user's repository has its bytes.
func (s *Store) take(root string, n *node) error {
	n.settled = n.isOlderThan(time.Now())
	err := s.readInto(filepath.Join(root, n.path), n)
	if errors.Is(err, errUnreadable) || errors.Is(err, errChanging) {
		n.reason = Unreadable
		return nil
	}
	return err
}

var errUnreadable = errors.New("it cannot be read")

func (s *Store) readInto(path string, n *node) error {
	if n.is(unix.S_IFLNK) {
		target, err := os.Readlink(path)
		if err != nil {
			return errors.Join(errUnreadable, err)
		}
		n.object, err = s.Add([]byte(target))
		return err
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK, 0)
	if err != nil {
		return errors.Join(errUnreadable, err)
	}
	defer file.Close()
	n.object, err = s.encode(io.Discard, n.size, file)
	if err != nil || n.borrows(n.object) || s.reuse(n.object) {
		return err
	}
	n.object, err = s.write(n.size, io.NewSectionReader(file, 0, n.size))
	return err
}

// Read stores what one path holds, whether or not it is ignored.
func (s *Store) Read(path string) (Version, error) {
	var stat unix.Stat_t
	err := unix.Lstat(path, &stat)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return Version{}, nil
	}
	if err != nil {
		return Version{}, &fs.PathError{Op: "lstat", Path: path, Err: err}
	}
	n := &node{stamp: stampOf(&stat)}
	if !n.is(unix.S_IFREG) && !n.is(unix.S_IFLNK) {
		return Version{}, nil
	}
	if err := s.readInto(path, n); err != nil {
		return Version{}, fmt.Errorf("%s: %w", path, err)
	}
	return n.version(), nil
}

func (n *node) version() Version {
	if n.is(unix.S_IFLNK) {
		return Version{Kind: Link, Object: n.object}
	}
	return Version{Kind: File, Mode: fs.FileMode(n.mode).Perm(), Object: n.object}
}

func entriesOf(nodes []*node) []entry {
	entries := make([]entry, len(nodes))
	for i, n := range nodes {
		e := entry{path: n.listedPath(), reason: n.reason}
		switch n.reason {
		case "":
			e.version = n.version()
		case Large:
			e.stamp = fmt.Sprintf("%d@%d", n.size, n.modified)
		}
		entries[i] = e
	}
	return entries
}
