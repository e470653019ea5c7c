package workspace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"perclst/lib/content"
	"perclst/lib/fault"
	"perclst/lib/git"
)

// MakeFrom makes the worktree as a copy of another, which it only reads, and which may be in use. The copy has the
// same base, so the parent's work so far is its work too.
func (w *Worktree) MakeFrom(ctx context.Context, parent *Worktree) error {
	if !parent.CanResume() {
		return parent.Lost()
	}
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	if parent.hasFolder() {
		return w.copyFolder(ctx, store, parent)
	}
	return w.copySaved(ctx, store, parent)
}

// Lost is the error for a worktree that cannot Resume.
func (w *Worktree) Lost() *fault.Error {
	return fault.Errorf(fault.Conflict, "the worktree of %s is gone from %s, and not all of its work was saved",
		w.Title, w.Dir)
}

// Inherited reports whether the folder began with files that an agent may have written, and not with the user's.
func (w *Worktree) Inherited() bool { return w.record.Inherited }

func (w *Worktree) copyFolder(ctx context.Context, store *content.Store, parent *Worktree) error {
	found, err := parent.inspect(ctx, store)
	if err != nil {
		return err
	}
	if err := w.fill(ctx, store, parent.Dir); err != nil {
		return err
	}
	// A file that the parent began to ignore is not copied, and would count as deleted.
	if err := found.extras.unpack(ctx, store, w.Dir); err != nil {
		return err
	}
	w.inherit(parent, found.state)
	w.record.Complete = true
	_, err = w.save(ctx, store)
	return err
}

func (w *Worktree) copySaved(ctx context.Context, store *content.Store, parent *Worktree) error {
	start := cmp.Or(parent.record.Head, parent.record.Start)
	if err := w.startBranchAt(git.Repo{Dir: w.Checkout}.Until(ctx), start); err != nil {
		return err
	}
	w.inherit(parent, parent.record.Work)
	w.record.savedWork = parent.record.savedWork
	w.record.HeadBranch = w.record.Branch
	if err := w.Resume(ctx); err != nil {
		return err
	}
	w.record.savedWork = savedWork{Work: w.record.Base} // so that saving holds the work for this record too
	_, err := w.save(ctx, store)
	return err
}

func (w *Worktree) inherit(parent *Worktree, work content.State) {
	w.record.Earlier = slices.Clone(parent.record.Earlier)
	if work.ID != parent.record.Base.ID {
		w.record.Earlier = append(w.record.Earlier, work)
	}
	w.record.Base = parent.record.Base
	w.record.Work = parent.record.Base
	w.record.MadeAt = time.Now().UTC()
	w.record.Inherited = true
	w.record.Marked = parent.record.Marked
}
