package work

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/workspace"
)

// Collect removes for good the worktrees that were merged, discarded or deleted at least age ago, and clears away
// what was left half done. It never removes the work of a session that is still in its worktree.
func (w Work) Collect(ctx context.Context, age time.Duration) (freed int64, err error) {
	names, _ := disk.Names(w.Store.Home.Workspaces()) // absent until the first
	var failures []error
	for _, name := range names {
		id, isRecord := strings.CutSuffix(name, ".json")
		if !isRecord || !session.ValidID(id) {
			continue
		}
		size, err := w.collect(ctx, id, age)
		freed += size
		if err != nil {
			failures = append(failures, fmt.Errorf("the worktree of session %s: %w", id, err))
		}
	}
	return freed, errors.Join(failures...)
}

func (w Work) collect(ctx context.Context, id string, age time.Duration) (freed int64, err error) {
	if w.Store.Holder(id) != nil {
		return 0, nil
	}
	tree, err := workspace.OpenRecorded(w.Store.Home, filepath.Join(w.Store.Home.Real().Workspaces(), id))
	if err != nil {
		return 0, err
	}
	if w.fateOf(id, tree, age) == stays { // so that gc does not keep a session in use from starting
		return 0, nil
	}
	claim, err := w.Store.Claim(&session.Record{ID: id})
	if fault.Is(err, fault.SessionBusy) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer claim.Release()
	tree, err = workspace.OpenRecorded(w.Store.Home, tree.Dir)
	if err != nil {
		return 0, err
	}
	switch w.fateOf(id, tree, age) {
	case purged:
		return w.purgeWorktree(tree)
	case shelvedIfUnused:
		unused, err := tree.SaveAndJudge(ctx, age)
		if err != nil || !unused {
			return 0, err
		}
		w.shelveIfSaved(ctx, tree)
	case shelved:
		w.shelveIfSaved(ctx, tree)
	}
	return 0, nil
}

// fate is what gc does with a worktree.
type fate int

const (
	stays fate = iota
	shelved
	shelvedIfUnused
	purged
)

func (w Work) fateOf(id string, tree *workspace.Worktree, age time.Duration) fate {
	record, err := w.Store.Get(id)
	deletedAt := w.Store.DeletedAt(id)
	switch {
	case err == nil && record.HasWorktree():
		if tree.LostFolder() {
			return shelved
		}
		return stays
	case err == nil:
		return fateOfLeft(tree, tree.ShelvedAt(), age)
	case !deletedAt.IsZero():
		return fateOfLeft(tree, deletedAt, age)
	case !tree.Made():
		return purged // a kill left it half made
	case tree.IsCleared():
		return stays
	}
	// Its session may be in the sessions_dir of another project. That one's next run makes the folder again.
	return shelvedIfUnused
}

// fateOfLeft is for a worktree that was merged, discarded or deleted at some time, which is zero if unknown.
func fateOfLeft(tree *workspace.Worktree, at time.Time, age time.Duration) fate {
	switch {
	case !at.IsZero() && time.Since(at) >= age:
		return purged
	case tree.IsCleared():
		return stays
	}
	return shelved
}

func (w Work) shelveIfSaved(ctx context.Context, tree *workspace.Worktree) {
	if err := tree.SaveAll(ctx); err != nil {
		w.Log.Warn("worktree_left", "the worktree %s stays: %v", tree.Dir, err)
		return
	}
	kept, err := tree.Shelve()
	if err != nil {
		w.Log.Warn("worktree_left", "the worktree %s could not be removed: %v", tree.Dir, err)
	}
	w.nameBranches(tree, kept)
}
