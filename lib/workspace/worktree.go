package workspace

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
	"perclst/lib/jsonline"
)

// Spec says where a worktree is, and what it is called.
type Spec struct {
	// Dir is its folder. Its record is beside that, and outlives it.
	Dir string
	// Checkout is the work tree that it belongs to, which may be another worktree.
	Checkout string
	// Title is what messages call its owner.
	Title string
	// Branch has the words that its branch is named after, such as a run's id and a task's name.
	Branch []string
}

// Worktree is a linked git worktree that perclst made. One process uses it at a time.
type Worktree struct {
	Spec

	home   home.Dir
	saving sync.Mutex
	record worktreeRecord
	// ignored is what the last comparison found that a merge leaves behind.
	ignored []string
}

// worktreeRecord is what is stored of a worktree.
type worktreeRecord struct {
	Version int    `json:"version"`
	Branch  string `json:"branch"`
	// Start is the commit at which the branch began.
	Start string `json:"start_commit"`
	// MadeAt is set once the folder has been complete, and Base is its files at that moment.
	MadeAt time.Time     `json:"made_at,omitzero"`
	Base   content.State `json:"base"`
	// Complete is false while the folder is being filled or removed.
	Complete bool `json:"complete"`

	// Work is the files at the last Save, and Head and HeadBranch say what was checked out.
	Work       content.State `json:"work"`
	Head       string        `json:"head_commit,omitempty"`
	HeadBranch string        `json:"head_branch,omitempty"`
	// Partial says that the folder had work which Work does not hold.
	Partial bool `json:"partial,omitempty"`
}

// OpenWorktree reads a worktree's record. One that has none is not made yet.
func OpenWorktree(home home.Dir, spec Spec) (*Worktree, error) {
	w := &Worktree{Spec: spec, home: home}
	encoded, err := os.ReadFile(w.recordPath())
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(encoded, &w.record); err != nil || w.record.Version != 1 {
		return nil, fault.Errorf(fault.InvalidInput, "%s is damaged, or from a newer perclst", w.recordPath())
	}
	return w, nil
}

func (w *Worktree) recordPath() string { return w.Dir + ".json" }

func (w *Worktree) writeRecord() error {
	w.record.Version = 1
	encoded, err := jsonline.Marshal(w.record)
	if err != nil {
		return err
	}
	return disk.WriteFile(w.recordPath(), encoded)
}

// CanResume reports whether all the work is still there, in the folder or as it was saved.
func (w *Worktree) CanResume() bool {
	return !w.record.MadeAt.IsZero() && (w.hasFolder() || !w.record.Partial)
}

func (w *Worktree) hasFolder() bool { return w.record.Complete && !isVacant(w.Dir) }

// isVacant reports whether path is nothing, or an empty folder.
func isVacant(path string) bool {
	entries, err := os.ReadDir(path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0
}

// checkFolder keeps a folder that is half removed from passing for a task's deletions.
func (w *Worktree) checkFolder() error {
	if disk.Exists(filepath.Join(w.Dir, ".git")) {
		return nil
	}
	return fault.Errorf(fault.Conflict, "%s is no longer a git worktree", w.Dir).
		WithHint("move away what is left of it and run the same command again")
}

// Save records the worktree's files and commit, so that Resume can do without its folder.
func (w *Worktree) Save(ctx context.Context) error {
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	_, err = w.save(ctx, store)
	return err
}

func (w *Worktree) save(ctx context.Context, store *content.Store) (*work, error) {
	w.saving.Lock()
	defer w.saving.Unlock()
	found, err := w.inspect(ctx, store)
	if err != nil {
		return nil, fmt.Errorf("saving the work in %s: %w", w.Dir, err)
	}
	// The bytes may be only in git's objects, which nothing keeps once the worktree's index is gone.
	if err := store.Keep(ctx, found.edits); err != nil {
		return nil, err
	}
	head, headBranch, err := w.checkedOut(ctx)
	if err != nil {
		return nil, err
	}
	saved := w.record
	saved.Work = content.State{ID: found.state.ID}
	saved.Head, saved.HeadBranch = head, headBranch
	saved.Partial = found.partial || len(found.stranded) > 0
	w.ignored = found.ignored
	if saved == w.record {
		return found, nil
	}
	if err := store.Hold(w.recordPath(), saved.Base, w.record.Work, saved.Work); err != nil {
		return nil, err
	}
	w.record = saved
	return found, w.writeRecord()
}

// checkedOut returns the worktree's commit and branch. Either may be "".
func (w *Worktree) checkedOut(ctx context.Context) (commit, branch string, err error) {
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	commit, err = repo.Resolve("HEAD")
	if err != nil {
		return "", "", err
	}
	branch, err = repo.Run("branch", "--show-current")
	return commit, branch, err
}

// LeftBehind lists the ignored files that the last Save or merge found new or changed. No merge brings them back.
func (w *Worktree) LeftBehind() []string { return slices.Clone(w.ignored) }
