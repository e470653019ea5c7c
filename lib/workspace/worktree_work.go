package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
)

// work is how a worktree differs from what it was when it was made.
type work struct {
	state  content.State
	edits  []content.Edit
	extras extras
	// pulled is what came with the user's own commits, as by a rebase. The edits start from it.
	pulled []content.Edit
	// outOfView are the paths that state did not look at.
	outOfView map[string]bool
	// partial says that some of the work is neither in state nor in extras.
	partial bool
	// ignored are the new or changed files that git ignores.
	ignored []string
	// stranded describes the work that no edit can carry.
	stranded []string
	// keptPrivate are the files that a merge did not open to as many people as the worktree does.
	keptPrivate []string
}

// inspection finds the work in a worktree.
type inspection struct {
	work

	tree  *Worktree
	repo  git.Repo
	store *content.Store
	// common is the newest commit that the checkout has too.
	common string
	// captured is the state with what its capture saw.
	captured content.State
	// unseen is all that the state did not look at. hidden is what differs from the base, and one of them did not see.
	unseen, hidden []content.Unseen
}

func (w *Worktree) inspect(ctx context.Context, store *content.Store) (*work, error) {
	if err := w.checkFolder(); err != nil {
		return nil, err
	}
	state, err := store.Capture(ctx, w.Dir, content.Options{})
	if err != nil {
		return nil, err
	}
	diff, err := store.Compare(w.record.Base, state)
	if err != nil {
		return nil, err
	}
	unseen, err := store.Unseen(state)
	if err != nil {
		return nil, err
	}
	in := &inspection{
		work: work{state: content.State{ID: state.ID}, edits: diff.Edits},
		tree: w, repo: git.Repo{Dir: w.Dir}.Until(ctx), store: store,
		captured: state, unseen: unseen, hidden: diff.Hidden,
	}
	in.outOfView = map[string]bool{}
	for _, entry := range unseen {
		in.outOfView[strings.TrimSuffix(entry.Path, "/")] = true
	}
	in.common, err = w.commonCommit(ctx)
	if err != nil {
		return nil, err
	}
	if err := in.addReclassified(); err != nil {
		return nil, err
	}
	in.edits = slices.DeleteFunc(in.edits, w.linksToCheckout)
	if err := in.addIgnored(); err != nil {
		return nil, err
	}
	if err := in.addStranded(); err != nil {
		return nil, err
	}
	if err := in.leaveOutPulled(); err != nil {
		return nil, err
	}
	return &in.work, nil
}

func pathsWith(reason content.Reason, unseen []content.Unseen) map[string]bool {
	paths := map[string]bool{}
	for _, entry := range unseen {
		if entry.Reason == reason {
			paths[strings.TrimSuffix(entry.Path, "/")] = true
		}
	}
	return paths
}

// addReclassified adds the edits of files that became ignored, or stopped being so. Neither is itself an edit.
func (in *inspection) addReclassified() error {
	ignored := pathsWith(content.Ignored, in.hidden)
	if len(ignored) == 0 {
		return nil
	}
	before, err := filesOf(in.store, in.tree.record.Base)
	if err != nil {
		return err
	}
	after, err := filesOf(in.store, in.state)
	if err != nil {
		return err
	}
	onDisk, err := newSurvey(Change{Root: in.tree.Dir})
	if err != nil {
		return err
	}
	handled := map[string]bool{}
	for _, edit := range in.edits {
		handled[edit.Path] = true
	}
	for _, file := range before {
		if handled[file.Path] || !isAtOrUnder(file.Path, ignored) {
			continue
		}
		handled[file.Path] = true
		now, err := keepVersion(in.store, onDisk, file.Path)
		if err != nil {
			return err
		}
		if now.Kind == special {
			in.strand(file.Path, "is neither a file nor a link")
			continue
		}
		in.extras.addFile(file.Path, now)
		if now != file.After {
			in.edits = append(in.edits, content.Edit{Path: file.Path, Before: file.After, After: now})
		}
	}
	for _, file := range after {
		if !handled[file.Path] && isAtOrUnder(file.Path, ignored) {
			in.edits = append(in.edits, file)
		}
	}
	return nil
}

// linksToCheckout knows a new link that borrows a folder such as node_modules. In the checkout it would lead to itself.
func (w *Worktree) linksToCheckout(edit content.Edit) bool {
	return edit.Before.Kind == content.Absent && edit.After.Kind == content.Link && w.isBorrowed(edit.Path)
}

func (w *Worktree) isBorrowed(name string) bool {
	link, theirs := filepath.Join(w.Dir, name), filepath.Join(w.Checkout, name)
	target, err := os.Readlink(link)
	if err != nil {
		return false
	}
	theirTarget, err := os.Readlink(theirs)
	if err == nil && theirTarget == target { // a copy of their link, or one that a merge has already brought over
		return false
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	return disk.Real(target) == disk.Real(theirs)
}

// addIgnored lists the ignored paths that were not merely copied in.
func (in *inspection) addIgnored() error {
	ignored := pathsWith(content.Ignored, in.unseen)
	if len(ignored) == 0 {
		return nil
	}
	atFirst, err := in.store.Unseen(in.tree.record.Base)
	if err != nil {
		return err
	}
	copied := pathsWith(content.Ignored, atFirst)
	carried := map[string]bool{}
	for _, file := range in.extras.Files {
		carried[file.Path] = true
	}
	for name := range ignored {
		isNew := !copied[name] && !carried[name] && !in.tree.isBorrowed(name)
		if isNew && holdsAFile(filepath.Join(in.tree.Dir, name)) {
			in.ignored = append(in.ignored, name)
		}
	}
	for name := range copied {
		in.ignored = append(in.ignored, in.tree.modifiedUnder(name)...)
	}
	slices.Sort(in.ignored)
	return nil
}

// holdsAFile is false for folders that are empty at every depth, such as one that Claude Code's sandbox leaves.
func holdsAFile(path string) (found bool) {
	_ = filepath.WalkDir(path, func(_ string, entry fs.DirEntry, err error) error {
		found = err != nil || !entry.IsDir()
		if found {
			return fs.SkipAll
		}
		return nil
	})
	return found
}

// modifiedUnder lists the files at or under a path that were written after the worktree was made.
func (w *Worktree) modifiedUnder(name string) (modified []string) {
	_ = filepath.Walk(filepath.Join(w.Dir, name), func(full string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.ModTime().After(w.record.MadeAt) {
			modified = append(modified, strings.TrimPrefix(full, filepath.Clean(w.Dir)+"/"))
		}
		return nil // this is only for a warning
	})
	return modified
}
