package work

import (
	"context"

	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/workspace"
)

// Delete moves a session to the trash, with the work in its worktree. With purge it removes both for good, unless
// that work is neither merged nor discarded.
func (w Work) Delete(ctx context.Context, record *session.Record, purge bool) error {
	if record.Worktree == "" {
		return w.Store.Delete(record, purge)
	}
	h, err := w.hold(record)
	if err != nil {
		return err
	}
	defer h.claim.Release()
	if purge {
		if err := h.checkNoWork(ctx); err != nil {
			return err
		}
		if _, err := w.purgeWorktree(h.tree); err != nil {
			return err
		}
		return w.Store.DeleteClaimed(h.record, true)
	}
	if err := w.Store.DeleteClaimed(h.record, false); err != nil {
		return err
	}
	if h.tree.IsCleared() {
		return nil
	}
	if err := h.tree.SaveAll(ctx); err != nil {
		w.Log.Warn("worktree_left", "%v; the worktree stays in %s until the session is purged", err, h.tree.Dir)
		return nil
	}
	w.shelve(h)
	return nil
}

// CheckPurge returns the error with which Delete would refuse to purge a session.
func (w Work) CheckPurge(ctx context.Context, record *session.Record) error {
	if !record.HasWorktree() {
		return nil
	}
	tree, err := w.Store.OpenWorktree(record)
	if err != nil {
		return err
	}
	return (&held{record: record, tree: tree}).checkNoWork(ctx)
}

func (h *held) checkNoWork(ctx context.Context) error {
	if !h.record.HasWorktree() {
		return nil
	}
	const hint = "merge or discard it first, or move it to the trash without --purge"
	edits, stranded, err := h.tree.Work(ctx)
	if err != nil {
		return fault.Errorf(fault.Conflict, "session %q may have work that is not merged: %v", h.record.Title(), err).
			WithHint(hint)
	}
	if len(edits) > 0 || len(stranded) > 0 {
		return fault.Errorf(fault.Conflict, "session %q has work that is not merged", h.record.Title()).WithHint(hint)
	}
	if err := h.tree.SaveAll(ctx); err != nil { // this also sees that commits on no branch get one
		return err
	}
	if ignored := h.tree.LeftBehind(); len(ignored) > 0 {
		return fault.Errorf(fault.Conflict, "session %q made ignored files, such as %s", h.record.Title(), ignored[0]).
			WithHint(hint)
	}
	return nil
}

// WarnOfUnexported names the sessions whose work is only in their worktrees, which no bundle carries.
func (w Work) WarnOfUnexported(ctx context.Context, records []*session.Record) {
	for _, record := range records {
		if !record.HasWorktree() {
			continue
		}
		tree, err := w.Store.OpenWorktree(record)
		if err != nil || tree.HasWork(ctx) {
			w.Log.Warn("unmerged_work", "the bundle lacks the work in the worktree of session %q; "+
				"merge it, or save it with: perclst diff %s", record.Title(), nameToType(record))
		}
	}
}

// PurgeTrashed removes for good a session that is in the trash, and its worktree.
func (w Work) PurgeTrashed(record *session.Record) error {
	if record.Worktree != "" {
		tree, err := w.Store.OpenWorktree(record)
		if err != nil {
			return err
		}
		if _, err := w.purgeWorktree(tree); err != nil {
			return err
		}
	}
	return w.Store.Purge(record.ID)
}

func (w Work) purgeWorktree(tree *workspace.Worktree) (freed int64, err error) {
	freed, kept, err := tree.Purge()
	w.nameBranches(tree, kept)
	return freed, err
}
