package workspace

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
)

const isRepository = "is a submodule or a repository of its own"

// strand notes work that no merge can carry, and that is lost with the worktree's folder.
func (found *work) strand(name, why string) {
	found.stranded = append(found.stranded, name+" "+why)
	found.partial = true
}

// addStranded looks for work in the places that a state does not see, and for work that is only in git's index.
func (in *inspection) addStranded() error {
	for name := range pathsWith(content.Unreadable, in.unseen) {
		const holdsNoData = fs.ModeSocket | fs.ModeNamedPipe
		info, err := os.Lstat(filepath.Join(in.tree.Dir, name))
		if err != nil || info.Mode()&holdsNoData == 0 {
			in.strand(name, "cannot be read")
		}
	}
	for name := range pathsWith(content.Own, in.hidden) {
		in.strand(name, "is taken for one of Claude Code's own files")
	}
	if err := in.addRepositories(); err != nil {
		return err
	}
	if err := in.addIndexWork(); err != nil {
		return err
	}
	slices.Sort(in.stranded)
	in.stranded = slices.Compact(in.stranded)
	return nil
}

// addRepositories strands and saves the repositories inside the worktree.
func (in *inspection) addRepositories() error {
	repositories := pathsWith(content.Repository, in.unseen)
	maps.DeleteFunc(repositories, func(name string, _ bool) bool {
		return isVacant(filepath.Join(in.tree.Dir, name)) || in.tree.isUntouchedSubmodule(in.repo, name)
	})
	// A state does not show that a tracked folder has become a repository.
	folders, err := in.store.Folders(in.captured)
	if err != nil {
		return err
	}
	for _, edit := range in.edits {
		for _, folder := range parents(edit.Path) {
			folders[folder] = true
		}
	}
	for folder := range folders {
		if holdsGitEntry(filepath.Join(in.tree.Dir, folder)) {
			repositories[folder] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(repositories)) {
		in.stranded = append(in.stranded, name+" "+isRepository)
		// A submodule keeps its commits in git's folder for the worktree, which is not saved.
		if !isRealFolder(filepath.Join(in.tree.Dir, name, ".git")) {
			in.partial = true
			continue
		}
		if err := in.extras.addFolder(in.store, in.tree.Dir, name); err != nil {
			in.partial = true // the folder still has it
		}
	}
	return nil
}

func holdsGitEntry(folder string) bool {
	_, err := os.Lstat(filepath.Join(folder, ".git"))
	return err == nil && isRealFolder(folder)
}

func isRealFolder(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

// addIndexWork strands a submodule that was moved to another commit, and work outside the sparse checkout.
func (in *inspection) addIndexWork() error {
	const outside = "is outside the sparse checkout"
	staged, err := in.repo.Differences("diff-index", "--cached", in.common)
	if err != nil {
		return err
	}
	sparse := pathsWith(content.Sparse, slices.Concat(in.hidden, in.unseen))
	for _, change := range staged {
		switch {
		case slices.Contains(in.stranded, change.Path+" "+isRepository):
		case change.OldMode == git.GitlinkMode || change.NewMode == git.GitlinkMode:
			in.strand(change.Path, isRepository)
		case isAtOrUnder(change.Path, sparse):
			in.strand(change.Path, outside)
		}
	}
	if len(pathsWith(content.Sparse, in.hidden)) == 0 { // the task did not widen or narrow the checkout
		return nil
	}
	changed, err := changedAmong(in.repo, sparse)
	for _, name := range changed {
		in.strand(name, outside)
	}
	return err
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
	if git.InExposedFolder(w.Dir) { // git would run what the submodule's config names
		return false
	}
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
