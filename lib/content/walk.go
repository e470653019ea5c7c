package content

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"perclst/lib/claude"
	"perclst/lib/git"
	"perclst/lib/sandbox"
)

// fileID tells a file from all others, however its path is spelled.
type fileID struct{ device, inode uint64 }

// stamp changes whenever a file does.
type stamp struct {
	id                fileID
	mode              uint32
	size              int64
	modified, changed int64 // in nanoseconds
}

//nolint:unconvert // the types differ on macOS
func stampOf(stat *unix.Stat_t) stamp {
	id := fileID{uint64(stat.Dev), stat.Ino}
	return stamp{id, uint32(stat.Mode), stat.Size, stat.Mtim.Nano(), stat.Ctim.Nano()}
}

func (s stamp) is(kind uint32) bool { return s.mode&unix.S_IFMT == kind }

// node is something in the work tree.
type node struct {
	path string // a folder has no slash at its end here
	stamp
	indexed string // the object that git has for it, if it is tracked
	reason  Reason
	object  string
	settled bool // whether its stamp vouches for object
	// children are what the walk found in a folder, in order.
	children []*node
}

// listedPath is the path by which a state lists and sorts it.
func (n *node) listedPath() string {
	if n.is(unix.S_IFDIR) {
		return n.path + "/"
	}
	return n.path
}

func byListedPath(a, b *node) int { return strings.Compare(a.listedPath(), b.listedPath()) }

// appendLeaves appends all that is below a folder, but for the folders that were looked into.
func (n *node) appendLeaves(leaves []*node) []*node {
	for _, child := range n.children {
		if child.is(unix.S_IFDIR) && child.reason == "" {
			leaves = child.appendLeaves(leaves)
		} else {
			leaves = append(leaves, child)
		}
	}
	return leaves
}

// walker lists a work tree from the disk. Only the index and the ignore rules come from git,
// so that no flag, filter or setting can hide a change.
type walker struct {
	repo  git.Repo
	index *index
	own   map[fileID]bool
}

// ownPlaces returns what belongs to perclst and to Claude Code.
func ownPlaces(more []string) map[fileID]bool {
	own := map[fileID]bool{}
	for _, place := range append(claude.OwnFolders(), more...) {
		var stat unix.Stat_t
		if unix.Stat(place, &stat) == nil {
			own[stampOf(&stat).id] = true
		}
	}
	return own
}

// walk returns the files of the work tree at root and what it does not look into, sorted by listedPath.
func walk(ctx context.Context, root string, index *index, ownFolders []string) ([]*node, error) {
	w := &walker{repo: git.Repo{Dir: root}.Until(ctx), index: index, own: ownPlaces(ownFolders)}
	var stat unix.Stat_t
	if err := unix.Stat(root, &stat); err != nil {
		return nil, &fs.PathError{Op: "stat", Path: root, Err: err}
	}
	if w.own[stampOf(&stat).id] {
		return nil, fmt.Errorf("%s is where perclst or Claude Code keeps its own files", root)
	}
	top := &node{}
	// Each round goes as far as it can without asking git, which is once for each level of untracked folders.
	for folders := []*node{top}; len(folders) > 0; {
		untracked, err := w.descend(ctx, folders)
		if err != nil {
			return nil, err
		}
		folders, err = w.sortOut(untracked)
		if err != nil {
			return nil, err
		}
	}
	if top.reason != "" {
		return nil, fmt.Errorf("the files in %s cannot be looked at", root)
	}
	return w.withSparse(top.appendLeaves(make([]*node, 0, len(index.paths)))), nil
}

func parent(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

// descend reads folders, and the tracked ones below them. It returns what git does not track there.
func (w *walker) descend(ctx context.Context, folders []*node) (untracked []*node, err error) {
	for len(folders) > 0 {
		err := inParallel(ctx, len(folders), func(i int) (err error) {
			folders[i].children, err = w.read(folders[i])
			return err
		})
		if err != nil {
			return nil, err
		}
		var below []*node
		for _, folder := range folders {
			for _, n := range folder.children {
				switch {
				case n.reason != "", n.indexed != "":
				case n.is(unix.S_IFDIR) && w.index.folders[n.path]:
					below = append(below, n)
				default:
					untracked = append(untracked, n)
				}
			}
		}
		folders = below
	}
	return untracked, nil
}

// read returns what is in a folder, or gives the folder the reason not to look.
func (w *walker) read(folder *node) ([]*node, error) {
	// With O_NONBLOCK, which a folder ignores, Go spares four system calls.
	dir, err := os.OpenFile(filepath.Join(w.repo.Dir, folder.path), os.O_RDONLY|unix.O_NONBLOCK, 0)
	switch {
	case err == nil:
		defer dir.Close()
	case folder.path != "" && errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case folder.path != "" && errors.Is(err, fs.ErrPermission):
		folder.reason = Unreadable
		return nil, nil
	default:
		return nil, err
	}
	names, err := dir.Readdirnames(0)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	prefix := ""
	if folder.path != "" {
		prefix = folder.path + "/"
		if !w.index.folders[folder.path] && slices.Contains(names, ".git") {
			folder.reason = Repository
			return nil, nil
		}
	}
	descriptor := int(dir.Fd())
	nodes := make([]*node, 0, len(names))
	for _, name := range names {
		var stat unix.Stat_t
		err := unix.Fstatat(descriptor, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
		if strings.EqualFold(name, ".git") || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			folder.reason = Unreadable
			return nil, nil
		}
		n := w.describe(prefix+name, name, stampOf(&stat))
		if n.size == 0 && n.indexed == "" && sandbox.IsPlaceholder(filepath.Join(w.repo.Dir, n.path)) {
			continue
		}
		nodes = append(nodes, n)
	}
	slices.SortFunc(nodes, byListedPath)
	return nodes, nil
}

func (w *walker) describe(path, name string, stamp stamp) *node {
	n := &node{path: path, stamp: stamp}
	indexed := w.index.paths[path]
	switch {
	case w.own[stamp.id], strings.HasPrefix(name, ".claude.json"):
		n.reason = Own
	case stamp.is(unix.S_IFDIR):
		if indexed.Submodule {
			n.reason = Repository
		}
	case stamp.is(unix.S_IFREG), stamp.is(unix.S_IFLNK):
		n.indexed = indexed.Object
	default: // a socket, a pipe or a device
		n.reason = Unreadable
	}
	return n
}

// sortOut asks git which of the untracked are ignored, and returns the folders that are not.
func (w *walker) sortOut(untracked []*node) (folders []*node, err error) {
	paths := make([]string, len(untracked))
	for i, n := range untracked {
		paths[i] = n.path
	}
	ignored, err := w.repo.Ignored(paths)
	if err != nil {
		return nil, err
	}
	for _, n := range untracked {
		if ignored[n.path] {
			n.reason = Ignored
		}
		if n.is(unix.S_IFDIR) && n.reason == "" {
			folders = append(folders, n)
		}
	}
	return folders, nil
}

// withSparse adds the tracked paths that are missing on purpose: narrowing a checkout deletes nothing.
func (w *walker) withSparse(found []*node) []*node {
	if len(w.index.skipped) == 0 {
		return found
	}
	missing := maps.Clone(w.index.skipped)
	for _, n := range found {
		delete(missing, n.path)
	}
	for path := range missing {
		found = append(found, &node{path: path, reason: Sparse})
	}
	slices.SortFunc(found, byListedPath)
	return found
}

// inParallel calls do for each number below count, until one fails or ctx ends.
func inParallel(ctx context.Context, count int, do func(int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	workers := min(count, runtime.GOMAXPROCS(0), 8)
	for worker := range workers {
		group.Go(func() error {
			for i := worker; i < count; i += workers {
				if ctx.Err() != nil {
					return context.Cause(ctx)
				}
				if err := do(i); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
