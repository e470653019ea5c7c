package workspace

import (
	"context"
	"os"
	"time"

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
	if err := w.fill(ctx, store, source); err != nil {
		return err
	}
	base, err := store.Capture(ctx, w.Dir, content.Options{})
	if err != nil {
		return err
	}
	return w.recordMade(store, base)
}

// fill gives the worktree its branch, its folder and the files of the work tree source.
func (w *Worktree) fill(ctx context.Context, store *content.Store, source string) error {
	if err := w.startBranch(ctx, source); err != nil {
		return err
	}
	w.record.AwaitsSetup = true
	if err := w.register(ctx, w.record.Branch); err != nil {
		return err
	}
	written, err := store.Copy(ctx, source, w.Dir)
	if err != nil {
		return err
	}
	if err := w.writeIndex(ctx, source, written); err != nil {
		return err
	}
	return w.copyIncluded(ctx, source)
}

func (w *Worktree) recordMade(store *content.Store, base content.State) error {
	if err := store.Hold(w.recordPath(), base); err != nil {
		return err
	}
	w.record.Base = content.State{ID: base.ID}
	w.record.Work = w.record.Base
	w.record.Head = w.record.Start
	w.record.HeadBranch = w.record.Branch
	w.record.MadeAt = time.Now().UTC()
	w.record.Complete = true
	return w.writeRecord()
}

// Resume readies a worktree that CanResume. If its folder is gone, it is made again from what was saved.
func (w *Worktree) Resume(ctx context.Context) error {
	if !w.hasFolder() {
		if err := w.remake(ctx); err != nil {
			return err
		}
	}
	if err := w.checkFolder(); err != nil {
		return err
	}
	return w.unshelve()
}

func (w *Worktree) remake(ctx context.Context) error {
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	files, err := filesOf(store, w.record.Work)
	if err != nil {
		return err
	}
	extras, err := loadExtras(store, w.record.Extras)
	if err != nil {
		return err
	}
	if err := store.Require(ctx, append(extras.edits(), files...)); err != nil {
		return err
	}
	if err := w.setIgnoredAside(); err != nil { // Shelve may have been cut short
		return err
	}
	if err := w.removeFolder(); err != nil {
		return err
	}
	if err := w.reclaimBranch(ctx); err != nil {
		return err
	}
	revision, err := w.savedRevision(ctx)
	if err != nil {
		return err
	}
	if err := w.register(ctx, revision); err != nil {
		return err
	}
	written, err := store.Fill(ctx, w.Dir, files)
	if err != nil {
		return err
	}
	if err := w.writeIndex(ctx, w.Checkout, written); err != nil {
		return err
	}
	if err := extras.unpack(ctx, store, w.Dir); err != nil {
		return err
	}
	if err := w.restage(ctx, store); err != nil {
		return err
	}
	if err := w.copyIncluded(ctx, w.Checkout); err != nil {
		return err
	}
	w.record.Complete = true
	w.record.AwaitsSetup = true
	w.record.Inherited = true
	return w.writeRecord()
}

// filesOf lists all the files of a state, each as an After.
func filesOf(store *content.Store, state content.State) ([]content.Edit, error) {
	diff, err := store.Compare(content.State{}, state)
	return diff.Edits, err
}

// register tells git of the worktree, whose folder then has no files.
func (w *Worktree) register(ctx context.Context, revision string) error {
	lock, err := w.lockWorktrees()
	if err != nil {
		return err
	}
	defer lock.Close()
	// The second --force takes over the lock of a git that was killed here.
	_, err = git.Repo{Dir: w.Checkout}.Until(ctx).
		Run("worktree", "add", "--quiet", "--no-checkout", "--force", "--force", w.Dir, revision)
	return err
}

// lockWorktrees is needed because git fails when it meets a worktree that is being added or removed.
func (w *Worktree) lockWorktrees() (*os.File, error) {
	return disk.Lock(w.home.Lock("worktrees"))
}
