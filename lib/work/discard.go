package work

import (
	"context"
	"slices"

	"perclst/lib/fault"
	"perclst/lib/session"
)

// Discard removes the worktrees of sessions, and keeps their work for diff and Restore. It removes none unless the
// work of all could be saved. After an error it still returns those that it discarded.
func (w Work) Discard(ctx context.Context, records []*session.Record) ([]Left, error) {
	all, err := w.holdWorktrees(records, session.Discarded)
	if err != nil {
		return nil, err
	}
	defer release(all)
	for _, h := range all {
		if err := h.tree.SaveAll(ctx); err != nil {
			return nil, err
		}
	}
	var discarded []Left
	for _, h := range all {
		if err := w.move(h, session.Discarded); err != nil {
			return discarded, err
		}
		discarded = append(discarded, w.shelve(h))
	}
	return discarded, nil
}

// Restore brings back the session that a reference names: from the trash, under a new name if one is given, or else
// into the worktree that it has left. Names are looked up in checkout first.
func (w Work) Restore(ctx context.Context, reference, checkout, name string) (*session.Record, error) {
	live, liveErr := w.Store.Resolve(reference, checkout)
	hasLeft := liveErr == nil && live.Worktree != "" && !live.HasWorktree()
	if hasLeft && name == "" { // one in the trash could not have this name back
		return w.restoreWorktree(ctx, live)
	}
	found, err := w.Store.Trash().Candidates(reference, checkout)
	switch {
	case !fault.Is(err, fault.SessionNotFound) && err != nil:
		return nil, err
	case err != nil && hasLeft:
		return nil, fault.Errorf(fault.InvalidInput, "session %q is not in the trash, so it takes no --name", reference)
	case err != nil:
		return nil, fault.Errorf(fault.SessionNotFound, "no session %q in the trash", reference).
			WithHint("see: perclst restore")
	}
	latest := slices.MaxFunc(found, func(a, b *session.Record) int {
		return w.Store.DeletedAt(a.ID).Compare(w.Store.DeletedAt(b.ID))
	})
	record, err := w.Store.Restore(latest, name)
	if err != nil || !record.HasWorktree() {
		return record, err
	}
	if _, err := w.restoreWorktree(ctx, record); err != nil {
		w.Log.Warn("worktree_not_restored", "the session is back, but not its worktree: %v", err)
	}
	return record, nil
}

func (w Work) restoreWorktree(ctx context.Context, record *session.Record) (*session.Record, error) {
	h, err := w.hold(record)
	if err != nil {
		return nil, err
	}
	defer h.claim.Release()
	if !h.tree.CanResume() {
		return nil, fault.Errorf(fault.NotFound, "the worktree of session %q is no longer kept", record.Title()).
			WithHint("gc removes a worktree 30 days after it was merged or discarded")
	}
	if err := h.tree.Resume(ctx); err != nil {
		return nil, err
	}
	if err := w.move(h, session.InWorktree); err != nil {
		return nil, err
	}
	return h.record, nil
}
