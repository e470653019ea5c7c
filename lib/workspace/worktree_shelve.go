package workspace

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
)

// shelving is what is recorded of a worktree that was put away, and that Resume can bring back.
type shelving struct {
	At time.Time `json:"at"`
	// Ignored are the paths that are moved to IgnoredDir, because no state holds them. They need not be UTF-8.
	Ignored [][]byte `json:"ignored,omitempty"`
	// Done says that the folder and git's entry are gone, and that the branch is deleted or left to the user.
	Done bool `json:"done,omitempty"`
	// BranchFreed says that the branch was deleted, so that another worktree may have taken its name.
	BranchFreed bool `json:"branch_freed,omitempty"`
}

// OpenRecorded opens the worktree at dir by its record alone, for when its owner is not known.
func OpenRecorded(home home.Dir, dir string) (*Worktree, error) {
	tree, err := OpenWorktree(home, Spec{Dir: dir, Title: dir, Branch: []string{filepath.Base(dir)}})
	if err != nil {
		return nil, err
	}
	tree.Checkout = string(tree.record.Checkout)
	return tree, nil
}

// Made reports whether the worktree was ever complete, and has not been removed since.
func (w *Worktree) Made() bool { return !w.record.MadeAt.IsZero() }

// ShelvedAt is when Shelve put the worktree away. It is zero for one that is in use.
func (w *Worktree) ShelvedAt() time.Time { return w.record.Shelved.At }

// IgnoredDir holds the ignored files that were made in a shelved worktree.
func (w *Worktree) IgnoredDir() string { return w.Dir + ".ignored" }

// LostFolder reports whether someone else removed the folder, which git then still lists.
func (w *Worktree) LostFolder() bool { return w.record.Complete && isVacant(w.Dir) }

// Work returns what was changed in the worktree, and describes the work that no edit can carry. It leaves the record
// alone, so another process may be running an agent there.
func (w *Worktree) Work(ctx context.Context) (edits []content.Edit, stranded []string, err error) {
	if !w.Made() {
		return nil, nil, nil
	}
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return nil, nil, err
	}
	defer store.Close()
	if !w.hasFolder() {
		saved, err := store.Compare(w.record.Base, w.record.Work)
		return saved.Edits, nil, err
	}
	found, err := w.inspect(ctx, store)
	if err != nil {
		return nil, nil, err
	}
	return found.edits, found.stranded, nil
}

// SaveAll is Save, but fails if the folder has work that Resume could not bring back.
func (w *Worktree) SaveAll(ctx context.Context) error {
	if !w.hasFolder() {
		return nil
	}
	if err := w.Save(ctx); err != nil {
		return err
	}
	if w.record.Partial {
		return fault.Errorf(fault.Conflict, "%s left work that cannot be saved: %s", w.Title, listed(w.last.stranded)).
			WithHint("move it out of " + w.Dir + " and run the same command again")
	}
	return nil
}

// Shelve removes the worktree's folder and its entry in git, and keeps all that Resume needs. Call it after SaveAll
// or a merge, or to finish one that was cut short. It returns the branches that hold commits made in the worktree.
func (w *Worktree) Shelve() (kept []string, err error) {
	if w.record.Branch == "" || w.record.Shelved.Done {
		return nil, nil
	}
	if w.record.Shelved.At.IsZero() || w.hasFolder() {
		w.record.Shelved.At = time.Now().UTC()
		for _, name := range w.last.ignored {
			w.record.Shelved.Ignored = append(w.record.Shelved.Ignored, []byte(name))
		}
		w.record.Complete = false
		if err := w.writeRecord(); err != nil {
			return nil, err
		}
	}
	if err := moveAll(w.record.Shelved.Ignored, w.Dir, w.IgnoredDir()); err != nil {
		return nil, err
	}
	if err := w.unregister(); err != nil {
		return nil, err
	}
	kept, err = w.settleBranches()
	if err != nil {
		return kept, err
	}
	w.record.Shelved.Done = true
	w.record.Shelved.BranchFreed = !slices.Contains(kept, w.record.Branch)
	return kept, w.writeRecord()
}

// moveAll moves the paths that are still in from to the same places in to, where they replace what is there.
func moveAll(paths [][]byte, from, to string) error {
	for _, name := range paths {
		source, target := filepath.Join(from, string(name)), filepath.Join(to, string(name))
		if _, err := os.Lstat(source); isMissing(err) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(target), fs.ModePerm); err != nil {
			return err
		}
		if err := removeAll(target); err != nil {
			return err
		}
		if err := os.Rename(source, target); err != nil {
			return err
		}
	}
	return nil
}

// reclaimBranch readies a shelved worktree for being made again. It gets a branch that no other worktree has.
func (w *Worktree) reclaimBranch(ctx context.Context) error {
	shelved := &w.record.Shelved
	if !shelved.Done {
		return moveAll(shelved.Ignored, w.Dir, w.IgnoredDir()) // Shelve may have been cut short
	}
	if !shelved.BranchFreed {
		return nil
	}
	lock, err := w.lockWorktrees()
	if err != nil {
		return err
	}
	defer lock.Close()
	repo := git.Repo{Dir: w.Checkout}.Until(ctx)
	taken, err := repo.Branches()
	if err != nil {
		return err
	}
	name := freeBranch(w.Branch, taken)
	if w.record.HeadBranch == w.record.Branch {
		w.record.HeadBranch = name
	}
	w.record.Branch = name
	shelved.BranchFreed = false
	if err := w.writeRecord(); err != nil {
		return err
	}
	if w.record.HeadBranch == name && w.record.Head != "" {
		return createBranch(repo, name, w.record.Head)
	}
	return createBranch(repo, name, w.record.Start)
}

// unshelve gives the ignored files back to a worktree that is complete again.
func (w *Worktree) unshelve() error {
	if w.record.Shelved.At.IsZero() {
		return nil
	}
	if err := moveAll(w.record.Shelved.Ignored, w.IgnoredDir(), w.Dir); err != nil {
		return err
	}
	w.record.Shelved = shelving{}
	return errors.Join(w.writeRecord(), removeAll(w.IgnoredDir()))
}

// Purge is Remove for a worktree that may be shelved, or whose repository may be gone.
func (w *Worktree) Purge() (freed int64, kept []string, err error) {
	if !w.record.Shelved.Done && holdsGitEntry(w.Checkout) {
		kept, err = w.Shelve()
		if err != nil {
			return 0, kept, err
		}
	}
	freed, err = disk.Remove(w.Dir, w.IgnoredDir())
	if err != nil {
		if err := errors.Join(removeAll(w.Dir), removeAll(w.IgnoredDir())); err != nil {
			return freed, kept, err
		}
	}
	w.record = worktreeRecord{}
	size, err := disk.Remove(w.recordPath())
	return freed + size, kept, err
}
