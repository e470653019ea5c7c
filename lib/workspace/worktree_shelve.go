package workspace

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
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

// IsCleared reports whether Shelve has finished, so that git no longer knows of the worktree.
func (w *Worktree) IsCleared() bool { return w.record.Shelved.Done }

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
		saved, err := store.Compare(cmp.Or(w.record.Pulled, w.record.Base), w.record.Work)
		return saved.Edits, nil, err
	}
	found, err := w.inspect(ctx, store)
	if err != nil {
		return nil, nil, err
	}
	return found.edits, found.stranded, nil
}

// HasWork reports whether anything was changed in the worktree. It is true where that cannot be told.
func (w *Worktree) HasWork(ctx context.Context) bool {
	edits, stranded, err := w.Work(ctx)
	return err != nil || len(edits) > 0 || len(stranded) > 0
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
	if w.record.Branch == "" {
		return nil, nil
	}
	if w.record.Shelved.Done { // gc may have done it long ago, for a folder that was lost
		w.record.Shelved.At = time.Now().UTC()
		return nil, w.writeRecord()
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
	if err := w.setIgnoredAside(); err != nil {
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
	return kept, w.writeRecord()
}

// setIgnoredAside never replaces a file that is aside already: the one in the folder is then a copy made by Resume.
func (w *Worktree) setIgnoredAside() error {
	for _, name := range w.record.Shelved.Ignored {
		here, aside := filepath.Join(w.Dir, string(name)), filepath.Join(w.IgnoredDir(), string(name))
		if isAbsent(here) || !isAbsent(aside) {
			continue
		}
		if err := moveOver(here, aside); err != nil {
			return err
		}
	}
	return nil
}

func isAbsent(path string) bool {
	_, err := os.Lstat(path)
	return isMissing(err)
}

func moveOver(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), fs.ModePerm); err != nil {
		return err
	}
	if err := removeAll(to); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// reclaimBranch gives a shelved worktree a branch again. It takes a new one if its own was deleted, has moved on, or
// is checked out elsewhere, since the name may be another session's by now.
func (w *Worktree) reclaimBranch(ctx context.Context) error {
	if !w.record.Shelved.Done {
		return nil
	}
	lock, err := w.lockWorktrees()
	if err != nil {
		return err
	}
	defer lock.Close()
	repo := git.Repo{Dir: w.Checkout}.Until(ctx)
	if err := w.replacePrunedCommits(repo); err != nil {
		return err
	}
	tip := w.record.Start
	onOwnBranch := w.record.HeadBranch == w.record.Branch
	if onOwnBranch && w.record.Head != "" {
		tip = w.record.Head
	}
	found, err := repo.Run("for-each-ref", "--format=%(objectname)%(worktreepath)", "refs/heads/"+w.record.Branch)
	if err != nil {
		return err
	}
	w.record.Shelved.Done = false
	if found == tip {
		return w.writeRecord()
	}
	taken, err := repo.Branches()
	if err != nil {
		return err
	}
	w.record.Branch = freeBranch(w.Branch, taken)
	if onOwnBranch {
		w.record.HeadBranch = w.record.Branch
	}
	if err := w.writeRecord(); err != nil {
		return err
	}
	return createBranch(repo, w.record.Branch, tip)
}

// replacePrunedCommits lets the files come back after the user has deleted their commits from git.
func (w *Worktree) replacePrunedCommits(repo git.Repo) error {
	start, err := repo.Resolve(w.record.Start + "^{commit}")
	if err != nil {
		return err
	}
	if start == "" {
		w.record.Start, err = startingCommit(repo)
		if err != nil {
			return err
		}
	}
	w.record.Head, err = repo.Resolve(cmp.Or(w.record.Head, w.record.Start) + "^{commit}")
	return err
}

// unshelve gives the ignored files back to a worktree that is complete again.
func (w *Worktree) unshelve() error {
	if w.record.Shelved.At.IsZero() {
		return nil
	}
	for _, name := range w.record.Shelved.Ignored {
		aside := filepath.Join(w.IgnoredDir(), string(name))
		if isAbsent(aside) {
			continue
		}
		if err := moveOver(aside, filepath.Join(w.Dir, string(name))); err != nil {
			return err
		}
	}
	if err := removeAll(w.IgnoredDir()); err != nil {
		return err
	}
	w.record.Shelved = shelving{}
	return w.writeRecord()
}

// Purge is Remove for a worktree that may be shelved, or whose repository may be gone.
func (w *Worktree) Purge() (freed int64, kept []string, err error) {
	if !w.record.Shelved.Done && holdsGitEntry(w.Checkout) {
		kept, err = w.Shelve()
		if err != nil {
			return 0, kept, err
		}
	}
	freed, _ = disk.Remove(w.Dir, w.IgnoredDir()) // it measures them, and removeAll takes what it could not
	if err := errors.Join(removeAll(w.Dir), removeAll(w.IgnoredDir())); err != nil {
		return freed, kept, err
	}
	w.record = worktreeRecord{}
	size, err := disk.Remove(w.recordPath())
	return freed + size, kept, err
}
