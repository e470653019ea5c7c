package workspace

import (
	"context"
	"slices"

	"perclst/lib/content"
)

// Update is what has changed in a checkout, joined with the files of its worktree but not yet written to that.
type Update struct {
	*Merge
	// Marked are the files that get conflict markers.
	Marked []string

	tree   *Worktree
	base   content.State
	marked []markedFile
}

// PlanUpdate is a merge the other way round: it joins the changes that the checkout has had since the worktree's
// base with the worktree's files. Where they do not fit together, the result has conflict markers.
func (w *Worktree) PlanUpdate(ctx context.Context) (*Update, error) {
	if err := w.checkFolder(); err != nil {
		return nil, err
	}
	j, err := newJoiner(w.home, w.Dir)
	if err != nil {
		return nil, err
	}
	j.marks = true
	update, err := w.planUpdate(ctx, j)
	if err != nil {
		j.store.Close()
		return nil, err
	}
	return update, nil
}

func (w *Worktree) planUpdate(ctx context.Context, j *joiner) (*Update, error) {
	found, err := w.save(ctx, j.store)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(w.record.Marked, func(file markedFile) bool { return file.Base == w.record.Base.ID }) {
		// Otherwise the markers are those of this same update, which was cut short.
		if err := w.checkSettled(j.store, found.edits); err != nil {
			return nil, err
		}
	}
	now, err := j.store.Capture(ctx, w.Checkout, content.Options{})
	if err != nil {
		return nil, err
	}
	shared, err := w.sharedBase(ctx, found)
	if err != nil {
		return nil, err
	}
	changes, err := j.store.Compare(shared, now)
	if err != nil {
		return nil, err
	}
	edits := slices.DeleteFunc(changes.Edits, func(edit content.Edit) bool { return isStaged(edit.Path) })
	if err := j.store.Keep(ctx, edits); err != nil {
		return nil, err
	}
	checkout := &Worktree{
		Spec:   Spec{Dir: w.Checkout, Title: "your checkout and " + w.Title},
		record: worktreeRecord{Base: shared, MadeAt: w.record.MadeAt},
		last:   &work{},
	}
	write, err := j.plan("update", []*Worktree{checkout}, func(from *Worktree) error {
		return j.join(ctx, from, edits)
	})
	if err != nil {
		return nil, err
	}
	// The checkout's own state would not do as the base: it also lists what only the checkout ignores.
	base, err := j.store.Amend(shared, edits)
	if err != nil {
		return nil, err
	}
	update := &Update{Merge: &Merge{Write: write, store: j.store}, tree: w, base: base}
	for _, file := range j.marked {
		file.Base = w.record.Base.ID
		update.marked = append(update.marked, file)
		update.Marked = append(update.Marked, string(file.Path))
	}
	return update, nil
}

// Apply writes the update to the worktree, whose work is from then on what differs from the checkout's files.
// It cannot be undone, since a worktree that lacked what its base has would take that out of the checkout.
func (u *Update) Apply(ctx context.Context) error {
	w := u.tree
	if len(u.marked) > 0 { // recorded first, so that no kill leaves markers that nothing looks for
		w.record.Marked = u.marked
		if err := w.writeRecord(); err != nil {
			return err
		}
	}
	if _, err := u.Write.Apply(); err != nil {
		return err
	}
	if err := w.hold(u.store, savedWork{Work: u.base}); err != nil {
		return err
	}
	w.record.Base = u.base
	w.record.Earlier = nil  // they too go with the old base
	w.record.Partial = true // the saved work goes with the old base, so only the folder counts until the next save
	if err := w.writeRecord(); err != nil {
		return err
	}
	_, err := w.save(ctx, u.store)
	return err
}
