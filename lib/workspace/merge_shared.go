package workspace

import (
	"context"
	"maps"
	"slices"
	"strings"

	"perclst/lib/content"
	"perclst/lib/git"
)

// A worktree and its checkout can come to share changes that its base lacks: the agent rebases onto the user's
// commits, or the work that a fork inherited is merged from its parent. The work must then be measured from those
// changes. Otherwise a further edit to them is a conflict, and taking one back is no edit at all.

// measuredFrom returns edits as they are from a base that has the shared edits too.
func measuredFrom(edits, shared []content.Edit) []content.Edit {
	if len(shared) == 0 {
		return edits
	}
	byPath := editsByPath(edits)
	for _, s := range shared {
		now := versionAfter(byPath, s)
		byPath[s.Path] = content.Edit{Path: s.Path, Before: s.After, After: now}
		if s.After == now {
			delete(byPath, s.Path)
		}
	}
	byName := func(a, b content.Edit) int { return strings.Compare(a.Path, b.Path) }
	return slices.SortedFunc(maps.Values(byPath), byName)
}

func editsByPath(edits []content.Edit) map[string]content.Edit {
	byPath := map[string]content.Edit{}
	for _, edit := range edits {
		byPath[edit.Path] = edit
	}
	return byPath
}

// versionAfter returns what edits leave at the path of another edit from the same base.
func versionAfter(edits map[string]content.Edit, other content.Edit) content.Version {
	if edit, changed := edits[other.Path]; changed {
		return edit.After
	}
	return other.Before
}

// commonCommit returns the newest commit that the worktree and its checkout both have, and at least its start.
func (w *Worktree) commonCommit(ctx context.Context) (string, error) {
	head, err := git.Repo{Dir: w.Dir}.Until(ctx).Resolve("HEAD")
	if err != nil || head == "" || head == w.record.Start {
		return w.record.Start, err
	}
	checkout := git.Repo{Dir: w.Checkout}.Until(ctx)
	common, err := checkout.Run("merge-base", "HEAD", head)
	if err != nil || !isAncestor(checkout, w.record.Start, common) { // git fails where they have none
		return w.record.Start, ctx.Err()
	}
	return common, nil
}

func isAncestor(repo git.Repo, older, newer string) bool {
	_, err := repo.Run("merge-base", "--is-ancestor", older, newer)
	return err == nil
}

// leaveOutPulled takes out of the work what came with the user's own commits.
func (in *inspection) leaveOutPulled() error {
	record := in.tree.record
	if in.common == record.Start {
		return nil
	}
	atStart, err := in.committedEdits(in.common, record.Start)
	if err != nil {
		return err
	}
	committed, err := in.committedEdits(record.Start, in.common)
	if err != nil {
		return err
	}
	candidate, err := in.store.Amend(record.Base, committed)
	if err != nil {
		return err
	}
	diff, err := in.store.Compare(record.Base, candidate)
	if err != nil {
		return err
	}
	started, worked := editsByPath(atStart), editsByPath(in.edits)
	for _, edit := range diff.Edits {
		now := versionAfter(worked, edit)
		// Where the base has uncommitted changes, or git filters the file, the commit is no later form of the base.
		followsBase := sameBytes(edit.Before, started[edit.Path].After)
		if isAtOrUnder(edit.Path, in.outOfView) || !followsBase && !sameBytes(now, edit.After) {
			continue
		}
		if now.GitMode() == edit.After.GitMode() { // git knows no more of permissions than this
			edit.After.Mode = now.Mode
		}
		in.pulled = append(in.pulled, edit)
	}
	in.edits = measuredFrom(in.edits, in.pulled)
	return nil
}

// committedEdits lists the files that differ between two commits, each as an After.
func (in *inspection) committedEdits(from, to string) ([]content.Edit, error) {
	differences, err := in.repo.Differences("diff-tree", from, to)
	if err != nil {
		return nil, err
	}
	var edits []content.Edit
	for _, difference := range differences {
		if difference.OldMode != git.GitlinkMode && difference.NewMode != git.GitlinkMode {
			edits = append(edits, content.Edit{Path: difference.Path, After: versionInGit(difference)})
		}
	}
	return edits, nil
}

func versionInGit(difference git.Difference) content.Version {
	switch {
	case difference.NewObject == "":
		return content.Version{}
	case difference.NewMode == linkMode:
		return content.Version{Kind: content.Link, Object: difference.NewObject}
	case difference.NewMode == "100755":
		return content.Version{Kind: content.File, Mode: plainFile | 0o111, Object: difference.NewObject}
	}
	return content.Version{Kind: content.File, Mode: plainFile, Object: difference.NewObject}
}

// NoteMerged records that the checkout has got the saved work, in case the worktree is used and merged again.
func (w *Worktree) NoteMerged() error {
	if slices.Contains(w.record.Earlier, w.record.Work) {
		return nil
	}
	w.record.Earlier = append(w.record.Earlier, w.record.Work)
	return w.writeRecord()
}

// arrivedWork returns the edits of a worktree's earlier work that the joiner's files have already.
func (j *joiner) arrivedWork(ctx context.Context, w *Worktree, found *work) ([]content.Edit, error) {
	worked, arrived := editsByPath(found.edits), editsByPath(found.pulled)
	var edits []content.Edit
	for _, earlier := range slices.Backward(w.record.Earlier) {
		diff, err := j.store.Compare(w.record.Base, earlier)
		if err != nil {
			return nil, err
		}
		for _, edit := range diff.Edits {
			if _, settled := arrived[edit.Path]; settled || isAtOrUnder(edit.Path, found.outOfView) {
				continue
			}
			has, err := j.hasEdit(ctx, edit, versionAfter(worked, edit))
			if err != nil {
				return nil, err
			}
			if has {
				arrived[edit.Path] = edit
				edits = append(edits, edit)
			}
		}
	}
	return edits, nil
}

// hasEdit reports whether a file has an edit, maybe among others. The worktree's version of it is now.
func (j *joiner) hasEdit(ctx context.Context, edit content.Edit, now content.Version) (bool, error) {
	ours, err := j.load(edit.Path)
	switch {
	case err != nil || sameBytes(ours, edit.Before):
		return false, err
	case sameBytes(ours, edit.After):
		return true, nil
	case sameBytes(now, edit.After) || ours.Kind != content.File:
		return false, nil // the answer would change nothing
	}
	merged, err := j.mergeSides(ctx, side{edit.Path: edit.Before}, side{edit.Path: ours}, side{edit.Path: edit.After})
	if err != nil {
		return false, err
	}
	return len(merged.conflicts) == 0 && sameBytes(merged.files[edit.Path], ours), nil
}

// sharedBase returns the worktree's base with all that it and its checkout have both gained since.
func (w *Worktree) sharedBase(ctx context.Context, found *work) (content.State, error) {
	j, err := newJoiner(w.home, w.Checkout)
	if err != nil {
		return content.State{}, err
	}
	defer j.store.Close()
	j.tree, err = newSurvey(Change{Root: j.root})
	if err != nil {
		return content.State{}, err
	}
	arrived, err := j.arrivedWork(ctx, w, found)
	if err != nil {
		return content.State{}, err
	}
	return j.store.Amend(w.record.Base, slices.Concat(found.pulled, arrived))
}
