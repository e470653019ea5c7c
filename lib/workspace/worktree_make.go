package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
)

// Make makes the worktree as a copy of the work tree source: the same commit, and the same files on top of it.
// The files are copied, not checked out, so that no filter or setting of git's changes a byte.
// Remove must first clear away what an earlier attempt left.
func (w *Worktree) Make(ctx context.Context, source string) error {
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	state, err := store.Capture(ctx, source, content.Options{})
	if err != nil {
		return err
	}
	files, err := filesOf(store, state)
	if err != nil {
		return err
	}
	if err := w.startBranch(ctx, source); err != nil {
		return err
	}
	if err := w.register(w.record.Branch); err != nil {
		return err
	}
	copyFromSource := func(file content.Edit) error { return copyPath(source, w.Dir, file.Path) }
	if err := w.fill(ctx, source, files, copyFromSource); err != nil {
		return err
	}

	var both errgroup.Group
	var base content.State
	both.Go(func() error { return w.refreshIndex(ctx) })
	both.Go(func() (err error) {
		base, err = store.Capture(ctx, w.Dir, content.Options{})
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	return w.recordMade(store, base)
}

func (w *Worktree) recordMade(store *content.Store, base content.State) error {
	if err := store.Hold(w.recordPath(), base); err != nil {
		return err
	}
	w.record.Base = content.State{ID: base.ID}
	w.record.Work = w.record.Base
	w.record.Head, w.record.HeadBranch = w.record.Start, w.record.Branch
	w.record.MadeAt = time.Now().UTC()
	w.record.Complete = true
	return w.writeRecord()
}

// Resume readies a worktree that CanResume. If its folder is gone, it is made again from what was saved.
func (w *Worktree) Resume(ctx context.Context) error {
	if w.hasFolder() {
		return w.checkFolder()
	}
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	files, err := filesOf(store, w.record.Work)
	if err != nil {
		return err
	}
	if err := store.Keep(ctx, files); err != nil {
		return err
	}
	if err := w.removeFolder(); err != nil {
		return err
	}
	revision, err := w.savedRevision(ctx)
	if err != nil {
		return err
	}
	if err := w.register(revision); err != nil {
		return err
	}
	copyFromStore := func(file content.Edit) error { return unpack(store, filepath.Join(w.Dir, file.Path), file.After) }
	if err := w.fill(ctx, w.Checkout, files, copyFromStore); err != nil {
		return err
	}
	if err := w.refreshIndex(ctx); err != nil {
		return err
	}
	w.record.Complete = true
	return w.writeRecord()
}

// filesOf lists all the files of a state, each as an After.
func filesOf(store *content.Store, state content.State) ([]content.Edit, error) {
	diff, err := store.Compare(content.State{}, state)
	return diff.Edits, err
}

// register tells git of the worktree, whose folder then has no files.
func (w *Worktree) register(revision string) error {
	lock, err := w.lockWorktrees()
	if err != nil {
		return err
	}
	defer lock.Close()
	// The second --force takes over the lock of a git that was killed here.
	_, err = git.Repo{Dir: w.Checkout}.
		Run("worktree", "add", "--quiet", "--no-checkout", "--force", "--force", w.Dir, revision)
	return err
}

// lockWorktrees is needed because git fails when it meets a worktree that is being added or removed.
func (w *Worktree) lockWorktrees() (*os.File, error) {
	return disk.Lock(w.home.Lock("worktrees"))
}

// fileWriter puts the After of an edit into a new worktree.
type fileWriter func(content.Edit) error

// fill gives a registered worktree its index, its files, and the ignored files that source says to include.
func (w *Worktree) fill(ctx context.Context, source string, files []content.Edit, write fileWriter) error {
	workers, working := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0) + 1)
	workers.Go(func() error { return w.writeIndex(working, source) })
	const batchSize = 256 // neighbours share a folder, in which only one file can be made at a time
	for batch := range slices.Chunk(files, batchSize) {
		workers.Go(func() error { return w.writeFiles(working, batch, write) })
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	included, err := includedFiles(git.Repo{Dir: source}.Until(ctx))
	if err != nil {
		return err
	}
	home, holdsHome := disk.Within(source, string(w.home.Real()))
	for _, name := range included {
		if disk.Exists(filepath.Join(w.Dir, name)) || holdsHome && strings.HasPrefix(name, home+"/") {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(filepath.Join(w.Dir, name)), fs.ModePerm); err != nil {
			return err
		}
		if err := copyPath(source, w.Dir, name); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worktree) writeFiles(ctx context.Context, files []content.Edit, write fileWriter) error {
	var made string
	for _, file := range files {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if folder := filepath.Dir(file.Path); folder != made {
			if err := os.MkdirAll(filepath.Join(w.Dir, folder), fs.ModePerm); err != nil {
				return err
			}
			made = folder
		}
		if err := write(file); err != nil {
			return err
		}
	}
	return nil
}

// writeIndex stages nothing, so that a task's commit holds only what the task adds. What source skips stays skipped.
func (w *Worktree) writeIndex(ctx context.Context, source string) error {
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	if _, err := repo.Run("read-tree", "--no-recurse-submodules", "HEAD"); err != nil {
		return err
	}
	theirs, err := git.Repo{Dir: source}.Until(ctx).Index()
	if err != nil {
		return err
	}
	skipped := map[string]bool{}
	for name, entry := range theirs {
		if entry.Skipped {
			skipped[name] = true
		} else if entry.Submodule { // without its folder, a submodule shows as deleted
			if err := os.MkdirAll(filepath.Join(w.Dir, name), fs.ModePerm); err != nil {
				return err
			}
		}
	}
	if len(skipped) == 0 {
		return nil
	}
	ours, err := repo.Index()
	if err != nil {
		return err
	}
	var paths strings.Builder
	for name := range ours {
		if skipped[name] {
			paths.WriteString(name + "\x00")
		}
	}
	_, err = repo.Feed(paths.String(), "update-index", "--skip-worktree", "-z", "--stdin")
	return err
}

// refreshIndex lets git know which files are unchanged. Until then, its plumbing reports them all.
func (w *Worktree) refreshIndex(ctx context.Context) error {
	_, err := git.Repo{Dir: w.Dir}.Until(ctx).Run("update-index", "-q", "--ignore-submodules", "--refresh")
	return err
}

// copyPath copies a file or a link. One that has gone since it was listed is left out.
func copyPath(fromRoot, toRoot, name string) error {
	from, to := filepath.Join(fromRoot, name), filepath.Join(toRoot, name)
	file, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	switch {
	case isMissing(err):
		return nil
	case errors.Is(err, syscall.ELOOP):
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case err != nil:
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return createFile(to, info.Mode(), file)
}

func unpack(store *content.Store, to string, version content.Version) error {
	from, err := store.Open(version.Object)
	if err != nil {
		return err
	}
	defer from.Close()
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
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, disk.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Chmod(mode), file.Close())
}
