package work

import (
	"context"
	"fmt"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/session"
	"perclst/lib/workspace"
)

// Merged is what a merge did, or would do.
type Merged struct {
	Checkout    string           `json:"checkout"`
	Files       []workspace.File `json:"files"`
	UndoCommand string           `json:"undo_command,omitempty"`
	Sessions    []Left           `json:"sessions"`
}

// MergeOptions are the user's choices for a merge.
type MergeOptions struct {
	DryRun bool
	// Force lets the work take out changes that the user has not committed.
	Force bool
}

// Merge brings the work of sessions into their checkout, uncommitted, and removes their worktrees.
// On a conflict it changes nothing.
func (w Work) Merge(ctx context.Context, records []*session.Record, options MergeOptions) (*Merged, error) {
	all, err := w.holdWorktrees(records, session.Merged)
	if err != nil {
		return nil, err
	}
	defer release(all)
	// Two merges at once would each plan from files that the other is about to change.
	turn, err := disk.Lock(w.Store.Home.Lock("merge"))
	if err != nil {
		return nil, err
	}
	defer turn.Close()
	merge, err := w.planMerge(ctx, all)
	if err != nil {
		return nil, err
	}
	defer merge.Close()
	if !options.Force {
		if err := merge.CheckUncommittedKept(ctx); err != nil {
			return nil, err
		}
	}
	merged := &Merged{Checkout: all[0].record.Workspace, Files: merge.Files}
	if options.DryRun {
		for _, h := range all {
			h.tree.WarnOfWhatStayed(w.Log)
			merged.Sessions = append(merged.Sessions, h.left())
		}
		return merged, nil
	}
	undoID, err := merge.Apply()
	if err != nil {
		return nil, err
	}
	merge.WarnOfInterrupted(w.Log)
	merged.Files = merge.Files
	if undoID != "" {
		merged.UndoCommand = workspace.UndoCommand(undoID)
	}
	for _, h := range all {
		if err := h.tree.NoteMerged(); err != nil {
			return nil, fmt.Errorf("the files are merged, but %w; run the same command again", err)
		}
		if err := w.move(h, session.Merged); err != nil {
			return nil, fmt.Errorf("the files are merged, but %w; run the same command again", err)
		}
	}
	for _, h := range all {
		h.tree.WarnOfWhatStayed(w.Log)
		left := w.shelve(h)
		if left.IgnoredDir != "" {
			w.Log.Notice("ignored_files_kept", "They are in %s until gc.", left.IgnoredDir)
		}
		merged.Sessions = append(merged.Sessions, left)
	}
	return merged, nil
}

// planMerge returns a merge that has no conflict.
func (w Work) planMerge(ctx context.Context, all []*held) (*workspace.Merge, error) {
	first := all[0].record
	var trees []*workspace.Worktree
	for _, h := range all {
		if !disk.SamePath(h.record.Workspace, first.Workspace) {
			return nil, fault.Errorf(fault.InvalidInput, "session %q belongs to %s, and %q to %s",
				first.Title(), first.Workspace, h.record.Title(), h.record.Workspace).WithHint("merge them one by one")
		}
		if err := h.ready(ctx); err != nil {
			return nil, err
		}
		if err := w.checkWhole(ctx, h); err != nil {
			return nil, err
		}
		h.tree.ConflictHint = "get the conflict markers into its worktree with: perclst merge --update " +
			nameToType(h.record)
		if len(trees) > 0 {
			h.tree.ConflictHint = "merge the sessions before it; then " + h.tree.ConflictHint
		}
		trees = append(trees, h.tree)
	}
	merge, err := workspace.PlanMerge(ctx, w.Store.Home, first.Workspace, trees)
	if err != nil {
		return nil, err
	}
	if err := checkWritable(ctx, merge.Write); err != nil {
		merge.Close()
		return nil, err
	}
	return merge, nil
}

// checkWhole sees that a worktree's files are all of its work. Another branch is only named, since it may be a backup.
func (w Work) checkWhole(ctx context.Context, h *held) error {
	if err := h.tree.CheckFinished(ctx); err != nil {
		return err
	}
	aside, err := h.tree.BranchesAside(ctx)
	if len(aside) > 0 {
		w.Log.Warn("branch_not_merged", "%s also made commits that are not checked out, and so not merged, on %s",
			h.tree.Title, strings.Join(aside, ", "))
	}
	return err
}

// checkWritable is the last moment at which Ctrl-C counts, so that it never leaves half a write.
func checkWritable(ctx context.Context, write *workspace.Write) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	conflicts := write.Conflicts()
	if conflicts == nil {
		return nil
	}
	failure := fault.AsError(conflicts)
	for _, file := range write.Files {
		if file.Conflict {
			failure.Files = append(failure.Files, file.Path)
		}
	}
	return failure
}

// Updated is what an update did to a worktree, or would do.
type Updated struct {
	Worktree string           `json:"worktree"`
	Files    []workspace.File `json:"files"`
	// Conflicts are the files that got conflict markers.
	Conflicts []string `json:"conflicts"`
}

// Update brings what has changed in a session's checkout into its worktree. Conflicts become markers in the files.
func (w Work) Update(ctx context.Context, record *session.Record, dryRun bool) (*Updated, error) {
	all, err := w.holdWorktrees([]*session.Record{record}, session.InWorktree)
	if err != nil {
		return nil, err
	}
	defer release(all)
	if err := all[0].ready(ctx); err != nil {
		return nil, err
	}
	if err := all[0].tree.CheckFinished(ctx); err != nil {
		return nil, err
	}
	update, err := all[0].tree.PlanUpdate(ctx)
	if err != nil {
		return nil, err
	}
	defer update.Close()
	if err := checkWritable(ctx, update.Write); err != nil {
		return nil, err
	}
	if !dryRun {
		if err := update.Apply(context.WithoutCancel(ctx)); err != nil {
			return nil, err
		}
	}
	return &Updated{Worktree: all[0].tree.Dir, Files: update.Files, Conflicts: jsonline.List(update.Marked)}, nil
}
