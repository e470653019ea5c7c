package workspace

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/text"
)

// Merge is the work of some worktrees, joined with the files of a checkout but not yet written to it.
type Merge struct {
	// Write has the files that would change, and Apply changes them.
	*Write

	store *content.Store
}

// Close releases the merge, whether or not it was applied.
func (m *Merge) Close() { m.store.Close() }

// PlanMerge saves each worktree, and joins their work in order with what the work tree root holds now.
// Work that does not fit together, or that cannot be carried over, is a conflict. Nothing is written to root.
func PlanMerge(ctx context.Context, home home.Dir, root string, trees []*Worktree) (*Merge, error) {
	j, err := newJoiner(home, root)
	if err != nil {
		return nil, err
	}
	write, err := j.plan("merge", trees, func(w *Worktree) error { return j.joinWork(ctx, w) })
	if err != nil {
		j.store.Close()
		return nil, err
	}
	return &Merge{Write: write, store: j.store}, nil
}

// joiner builds up one change to a checkout from the work of several worktrees.
type joiner struct {
	home  home.Dir
	root  string
	store *content.Store
	tree  *survey
	// edits has each path that was looked at: Before is what the checkout holds, and After what it is to hold.
	edits   map[string]content.Edit
	written map[string]ownWrite
	// changedIn has the folders of the joined worktrees that changed each path.
	changedIn map[string][]string
	// marks says that a conflict is written into the files, which marked then lists, and is no error.
	marks  bool
	marked []markedFile
}

func newJoiner(home home.Dir, root string) (*joiner, error) {
	store, err := content.Open(home, root)
	if err != nil {
		return nil, err
	}
	return &joiner{
		home: home, root: disk.Real(root), store: store,
		edits: map[string]content.Edit{}, written: map[string]ownWrite{}, changedIn: map[string][]string{},
	}, nil
}

// plan calls join for each worktree, and returns the write of all that it joined. job tells kinds of write apart.
func (j *joiner) plan(job string, trees []*Worktree, join func(*Worktree) error) (*Write, error) {
	change := Change{Root: j.root, Key: job, Open: j.store.Open, merges: true}
	for _, w := range trees {
		change.Key += fmt.Sprintf(" %q %d %s", w.Dir, w.record.MadeAt.UnixNano(), w.record.Base.ID)
	}
	var err error
	j.tree, err = newSurvey(change)
	if err != nil {
		return nil, err
	}
	if err := j.lookPastOwnWrites(change); err != nil {
		return nil, j.refusal(change, err)
	}
	for _, w := range trees {
		if err := join(w); err != nil {
			return nil, j.refusal(change, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(j.edits)) {
		if edit := j.remaining(name); edit.Before != edit.After {
			change.Edits = append(change.Edits, edit)
		}
	}
	return Plan(j.home, change)
}

// refusal adds what the writer knows of the checkout: an earlier merge may have been killed in it.
func (j *joiner) refusal(empty Change, err error) error {
	write, planErr := Plan(j.home, empty)
	if planErr != nil {
		return err
	}
	return write.untouched(err)
}

// joinWork saves a worktree, and joins its work unless some of that must not or cannot be merged.
func (j *joiner) joinWork(ctx context.Context, w *Worktree) error {
	found, err := w.save(ctx, j.store)
	if err != nil {
		return err
	}
	if len(found.stranded) > 0 {
		return fault.Errorf(fault.Conflict, "%s left work that cannot be merged: %s", w.Title, listed(found.stranded)).
			WithHint("move it out of " + w.Dir + " and run the same command again")
	}
	if err := w.checkSettled(j.store, found.edits); err != nil {
		return err
	}
	arrived, err := j.arrivedWork(ctx, w, found)
	if err != nil {
		return err
	}
	return j.join(ctx, w, measuredFrom(found.edits, arrived))
}

// join adds the edits that were made in w since its base.
func (j *joiner) join(ctx context.Context, w *Worktree, edits []content.Edit) error {
	contested := j.marks && len(edits) > 0 // only git can move aside a file that is in the way of a folder
	for _, edit := range edits {
		ours, err := j.load(edit.Path)
		if err != nil {
			return err
		}
		if ours.Kind == special {
			return j.conflictIn(w, []string{edit.Path})
		}
		changedByBoth := !sameBytes(ours, edit.Before) && !sameBytes(ours, edit.After)
		modeMayMove := edit.After.Kind == content.Absent && ours.Kind == content.File && ours.Mode != edit.Before.Mode
		if changedByBoth || modeMayMove {
			contested = true
		}
	}
	if contested {
		if err := j.mergeThreeWays(ctx, w, edits); err != nil {
			return err
		}
	} else {
		for _, edit := range edits {
			j.take(w, edit)
		}
	}
	clashes := j.filesThatAreFolders()
	if len(clashes) > 0 {
		return j.conflictIn(w, clashes)
	}
	for _, edit := range edits {
		j.changedIn[edit.Path] = append(j.changedIn[edit.Path], w.Dir)
	}
	return nil
}

func (j *joiner) conflictIn(w *Worktree, files []string) error {
	failure := fault.Errorf(fault.Conflict, "the changes of %s conflict in %s", w.Title, listed(files))
	failure.Files = files
	if w.ConflictHint != "" {
		return failure.WithHint(w.ConflictHint)
	}
	return failure.WithHint("save the version that you want in " + w.Dir + " and also in " +
		strings.Join(j.otherSides(files), " and ") + ", or undo one of the changes, and run the same command again")
}

// otherSides returns the folders whose changes to files are joined already.
func (j *joiner) otherSides(files []string) []string {
	var folders []string
	for _, name := range files {
		folders = append(folders, j.changedIn[name]...)
		if len(j.changedIn[name]) == 0 {
			folders = append(folders, j.root)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

func listed(items []string) string { return text.Head(strings.Join(items, ", "), 2000) }

// load returns what a path holds with the work joined so far. At first it reads the path into the store and edits.
func (j *joiner) load(name string) (content.Version, error) {
	if edit, known := j.edits[name]; known {
		return edit.After, nil
	}
	version, err := keepVersion(j.store, j.tree, name)
	if err != nil {
		return version, err
	}
	j.edits[name] = content.Edit{Path: name, Before: version, After: version}
	return version, nil
}

// keepVersion reads a path into the store. A file whose name is spelled in another way is not that path.
func keepVersion(store *content.Store, tree *survey, name string) (content.Version, error) {
	spelled, err := tree.spelling(name)
	if err != nil || !sameCase(spelled, name) {
		return content.Version{}, err
	}
	var data bytes.Buffer
	version, err := tree.read(name, &data)
	if err != nil || version.Object == "" {
		return version, err
	}
	version.Object, err = store.Add(data.Bytes())
	return version, err
}

// take gives a path that load has seen the After of one of a worktree's edits.
func (j *joiner) take(w *Worktree, edit content.Edit) {
	joined := j.edits[edit.Path]
	ours := joined.After
	joined.After = edit.After
	if ours.Kind == content.File && edit.After.Kind == content.File {
		joined.After.Mode = w.takeMode(ours.Mode, edit)
	}
	j.edits[edit.Path] = joined
}

func (j *joiner) filesThatAreFolders() []string {
	clashes := map[string]bool{}
	for name, edit := range j.edits {
		for _, folder := range parents(name) {
			if edit.After.Kind != content.Absent && j.edits[folder].After.Kind != content.Absent {
				clashes[folder] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(clashes))
}
