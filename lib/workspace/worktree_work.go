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
	state content.State
	edits []content.Edit
	// partial says that some edits are to files that state does not hold.
	partial bool
	// ignored are the new or changed files that git ignores.
	ignored []string
	// stranded describes the work that no edit can carry.
	stranded []string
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
	found := &work{state: state, edits: diff.Edits}
	if err := w.addReclassified(store, found, diff.Hidden); err != nil {
		return nil, err
	}
	found.edits = slices.DeleteFunc(found.edits, w.linksToCheckout)
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	if err := w.addIgnored(repo, store, found, unseen); err != nil {
		return nil, err
	}
	return found, w.addStranded(repo, found, diff.Hidden, unseen)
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
func (w *Worktree) addReclassified(store *content.Store, found *work, hidden []content.Unseen) error {
	ignored := pathsWith(content.Ignored, hidden)
	if len(ignored) == 0 {
		return nil
	}
	before, err := filesOf(store, w.record.Base)
	if err != nil {
		return err
	}
	after, err := filesOf(store, found.state)
	if err != nil {
		return err
	}
	tree, err := newSurvey(Change{Root: w.Dir})
	if err != nil {
		return err
	}
	handled := map[string]bool{}
	for _, edit := range found.edits {
		handled[edit.Path] = true
	}
	for _, file := range before {
		if handled[file.Path] || !isAtOrUnder(file.Path, ignored) {
			continue
		}
		handled[file.Path] = true
		found.partial = true
		now, err := keepVersion(store, tree, file.Path)
		if err != nil {
			return err
		}
		if now != file.After {
			found.edits = append(found.edits, content.Edit{Path: file.Path, Before: file.After, After: now})
		}
	}
	for _, file := range after {
		if !handled[file.Path] && isAtOrUnder(file.Path, ignored) {
			found.edits = append(found.edits, file)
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
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(link), target)
	}
	return disk.Real(target) == disk.Real(theirs)
}

// addIgnored lists the ignored paths that were not merely copied in.
func (w *Worktree) addIgnored(repo git.Repo, store *content.Store, found *work, unseen []content.Unseen) error {
	ignored := pathsWith(content.Ignored, unseen)
	if len(ignored) == 0 {
		return nil
	}
	atFirst, err := store.Unseen(w.record.Base)
	if err != nil {
		return err
	}
	copied := pathsWith(content.Ignored, atFirst)
	for name := range ignored {
		if !copied[name] && !w.isBorrowed(name) {
			found.ignored = append(found.ignored, name)
		}
	}
	if len(copied) > 0 {
		included, err := includedFiles(repo)
		if err != nil {
			return err
		}
		for _, name := range included {
			info, err := os.Lstat(filepath.Join(w.Dir, name))
			if err == nil && info.ModTime().After(w.record.MadeAt) && isAtOrUnder(name, copied) {
				found.ignored = append(found.ignored, name)
			}
		}
	}
	slices.Sort(found.ignored)
	return nil
}

// addStranded looks for work in the places that a state does not see, and for work that is only in git's index.
func (w *Worktree) addStranded(repo git.Repo, found *work, hidden, unseen []content.Unseen) error {
	const isRepository = "is a submodule or a repository of its own"
	strand := func(name, why string) { found.stranded = append(found.stranded, name+" "+why) }
	for name := range pathsWith(content.Unreadable, unseen) {
		const holdsNoData = fs.ModeSocket | fs.ModeNamedPipe
		if info, err := os.Lstat(filepath.Join(w.Dir, name)); err != nil || info.Mode()&holdsNoData == 0 {
			strand(name, "cannot be read")
		}
	}
	for name := range pathsWith(content.Own, hidden) {
		strand(name, "is taken for one of Claude Code's own files")
	}
	for _, folder := range w.repositoriesAbove(found.edits) {
		strand(folder, isRepository)
	}
	for name := range pathsWith(content.Repository, unseen) {
		if !isVacant(filepath.Join(w.Dir, name)) && !w.isUntouchedSubmodule(repo, name) {
			strand(name, isRepository)
		}
	}

	staged, err := repo.Differences("diff-index", "--cached", w.record.Start)
	if err != nil {
		return err
	}
	sparse := pathsWith(content.Sparse, slices.Concat(hidden, unseen))
	const outside = "is outside the sparse checkout"
	for _, change := range staged {
		if change.OldMode == git.GitlinkMode || change.NewMode == git.GitlinkMode {
			strand(change.Path, isRepository)
		} else if isAtOrUnder(change.Path, sparse) {
			strand(change.Path, outside)
		}
	}
	if len(pathsWith(content.Sparse, hidden)) > 0 { // the task widened or narrowed the checkout
		changed, err := changedAmong(repo, sparse)
		if err != nil {
			return err
		}
		for _, name := range changed {
			strand(name, outside)
		}
	}
	slices.Sort(found.stranded)
	found.stranded = slices.Compact(found.stranded)
	return nil
}

// repositoriesAbove finds a tracked folder that a task worked in and made a repository, which a state does not show.
func (w *Worktree) repositoriesAbove(edits []content.Edit) []string {
	var folders []string
	for _, edit := range edits {
		folders = append(folders, parents(edit.Path)...)
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		_, err := os.Lstat(filepath.Join(w.Dir, folder, ".git"))
		info, _ := os.Lstat(filepath.Join(w.Dir, folder))
		return err != nil || info == nil || !info.IsDir()
	})
}

// changedAmong lists the files under paths that differ from the index, or that git would not look at.
func changedAmong(repo git.Repo, paths map[string]bool) ([]string, error) {
	entries, err := repo.Status()
	if err != nil {
		return nil, err
	}
	index, err := repo.Index()
	if err != nil {
		return nil, err
	}
	var changed []string
	for _, entry := range entries {
		if entry.Tree != '!' && isAtOrUnder(entry.Path, paths) {
			changed = append(changed, entry.Path)
		}
	}
	for name, entry := range index {
		if entry.Skipped && isAtOrUnder(name, paths) && disk.Exists(filepath.Join(repo.Dir, name)) {
			changed = append(changed, name)
		}
	}
	return changed, nil
}

// isUntouchedSubmodule reports whether a task only checked a submodule out, as a build may need. Any doubt is a no.
func (w *Worktree) isUntouchedSubmodule(outer git.Repo, name string) bool {
	inner := outer
	inner.Dir = filepath.Join(w.Dir, name)
	recorded, err := outer.Run("rev-parse", "--verify", "--quiet", w.record.Start+":"+name)
	if err != nil || !disk.Exists(filepath.Join(inner.Dir, ".git")) {
		return false
	}
	head, err := inner.Resolve("HEAD")
	if err != nil || head != recorded {
		return false
	}
	changes, err := inner.Run("status", "--porcelain", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil || changes != "" {
		return false
	}
	unpushed, err := inner.Run("rev-list", "--max-count=1", "--all", "--not", "--remotes", "--tags", recorded)
	return err == nil && unpushed == ""
}
