// Package work does what users do with the worktree of a session: merge it, update it, discard it and bring it back.
package work

import (
	"context"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

// Work is the worktrees of the sessions in a store. Warnings and notices go to Log.
type Work struct {
	Store *session.Store
	Log   *fault.Log
}

// held is a session that cannot start to run, and its worktree.
type held struct {
	record *session.Record
	tree   *workspace.Worktree
	claim  *disk.Claim
}

// hold claims a session, and reads it again, since it may have changed before that.
func (w Work) hold(record *session.Record) (*held, error) {
	claim, err := w.Store.Claim(record)
	if fault.Is(err, fault.SessionBusy) {
		return nil, fault.AsError(err).WithHint("wait for it, or end it with: perclst stop " + record.ShortID())
	}
	if err != nil {
		return nil, err
	}
	h := &held{claim: claim}
	h.record, err = w.Store.Get(record.ID)
	if err == nil {
		h.tree, err = w.Store.OpenWorktree(h.record)
	}
	if err != nil {
		claim.Release()
		return nil, err
	}
	return h, nil
}

// holdWorktrees holds all the sessions or none. Each must be in a worktree, or have been cut short while it left
// that for the state to.
func (w Work) holdWorktrees(records []*session.Record, to session.WorktreeState) ([]*held, error) {
	var all []*held
	for _, record := range records {
		h, err := w.hold(record)
		if err != nil {
			release(all)
			return nil, err
		}
		all = append(all, h)
		cutShort := h.record.Worktree == to && h.tree.Made() && !h.tree.IsCleared()
		if !h.record.HasWorktree() && !cutShort {
			release(all)
			return nil, noWorktree(h.record)
		}
	}
	return all, nil
}

func release(all []*held) {
	for _, h := range all {
		h.claim.Release()
	}
}

func noWorktree(record *session.Record) error {
	if record.Worktree == "" {
		return fault.Errorf(fault.InvalidInput, "session %q has no worktree: it works in %s itself",
			record.Title(), record.Workspace).
			WithHint("start -w gives a session one; rewind --files takes back what this one changed")
	}
	return fault.Errorf(fault.InvalidInput, "the worktree of session %q is %s already",
		record.Title(), record.Worktree).
		WithHint("bring it back with: perclst restore " + nameToType(record))
}

func nameToType(record *session.Record) string { return text.ShellWords([]string{record.Title()}) }

// ready makes the worktree's folder again if someone has removed it.
func (h *held) ready(ctx context.Context) error {
	if !h.tree.CanResume() {
		return h.tree.Lost().WithHint("go on without it, with: perclst discard " + nameToType(h.record))
	}
	return h.tree.Resume(ctx)
}

// Left is a session that has left its worktree.
type Left struct {
	ID   string  `json:"id"`
	Name *string `json:"name"`
	// Branches hold the agent's own commits.
	Branches []string `json:"branches"`
	// IgnoredDir holds the ignored files that the agent made, until gc.
	IgnoredDir string `json:"ignored_dir,omitempty"`
}

func (h *held) left() Left {
	return Left{ID: h.record.ID, Name: text.OrNull(h.record.Name), Branches: []string{}}
}

// move records where the session runs from now on.
func (w Work) move(h *held, to session.WorktreeState) error {
	w.Store.Keep(h.record) // claude files a transcript under the folder that it ran in
	moved, err := w.Store.Update(h.record.ID, func(r *session.Record) { r.Worktree = to })
	if err != nil {
		return err
	}
	h.record = moved
	return nil
}

// shelve removes a worktree whose work is saved. If that fails, nothing is lost, and gc tries again.
func (w Work) shelve(h *held) Left {
	left := h.left()
	kept, err := h.tree.Shelve()
	if err != nil {
		w.Log.Warn("worktree_left", "the worktree %s could not be removed: %v", h.tree.Dir, err)
	}
	w.nameBranches(h.tree, kept)
	left.Branches = append(left.Branches, kept...)
	if disk.Exists(h.tree.IgnoredDir()) {
		left.IgnoredDir = h.tree.IgnoredDir()
	}
	return left
}

func (w Work) nameBranches(tree *workspace.Worktree, kept []string) {
	if len(kept) > 0 {
		w.Log.Notice("branch_kept", "The commits of %s are kept on %s.", tree.Title, strings.Join(kept, ", "))
	}
}
