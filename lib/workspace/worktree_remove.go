package workspace

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/disk"
	"perclst/lib/git"
)

// Remove removes the worktree's folder, its entry in git and its record, also after a removal that was cut short.
// It returns the branches that hold commits made in it, which stay.
func (w *Worktree) Remove() (kept []string, err error) {
	if w.record.Branch == "" {
		return nil, nil
	}
	if err := w.removeFolder(); err != nil {
		return nil, err
	}
	kept, err = w.settleBranches()
	if err != nil {
		return kept, err
	}
	w.record = worktreeRecord{}
	return kept, os.Remove(w.recordPath())
}

// removeFolder leaves the record and the branch, from which Resume can make the worktree again.
func (w *Worktree) removeFolder() error {
	w.record.Complete = false
	if err := w.writeRecord(); err != nil {
		return err
	}
	return w.unregister()
}

func (w *Worktree) unregister() error {
	if err := removeAll(w.Dir); err != nil {
		return err
	}
	lock, err := w.lockWorktrees()
	if err != nil {
		return err
	}
	defer lock.Close()
	repo := git.Repo{Dir: w.Checkout}
	listing, err := repo.Run("worktree", "list", "--porcelain", "-z")
	if err != nil || !slices.Contains(git.Fields(listing), "worktree "+disk.Real(w.Dir)) {
		return err
	}
	// Pruning would also forget the user's own worktrees on a disk that is not mounted.
	_, err = repo.Run("worktree", "remove", "--force", "--force", w.Dir)
	return err
}

// removeAll also removes folders that may not be written to, such as those of Go's module cache.
func removeAll(dir string) error {
	if err := os.RemoveAll(dir); err == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, disk.DirMode) // the removal reports what matters
		}
		return nil
	})
	return os.RemoveAll(dir)
}
