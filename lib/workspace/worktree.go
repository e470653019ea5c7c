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
	"perclst/lib/sandbox"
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
	// ConflictHint says how to settle a conflict, if there is a better way than by hand.
	ConflictHint string
}

// Worktree is a linked git worktree that perclst made. One process uses it at a time.
type Worktree struct {
	Spec

	home   home.Dir
	saving sync.Mutex
	record worktreeRecord
	// last is the work that the last Save or merge found.
	last *work
}

// worktreeRecord is what is stored of a worktree.
type worktreeRecord struct {
	Version int `json:"version"`
	// Checkout is bytes, because a path need not be UTF-8.
	Checkout  []byte    `json:"checkout,omitempty"`
	StartedAt time.Time `json:"started_at,omitzero"`
	Branch    string    `json:"branch"`
	// Start is the commit at which the branch began.
	Start string `json:"start_commit"`
	// MadeAt is set once the folder has been complete, and Base is its files at that moment.
	MadeAt time.Time     `json:"made_at,omitzero"`
	Base   content.State `json:"base"`
	// Complete is false while the folder is being filled or removed.
	Complete bool `json:"complete"`
	// AwaitsSetup is true from when the folder is filled until its setup has succeeded.
	AwaitsSetup bool `json:"awaits_setup,omitempty"`
	// Inherited says that its folder was filled from another worktree, or from its own saved work.
	Inherited bool `json:"inherited,omitempty"`
	// Marked are the files in which an update left conflict markers.
	Marked []markedFile `json:"marked,omitempty"`
	// Earlier are the states of its work that may reach the checkout without it: at a fork, and at a merge.
	Earlier []content.State `json:"earlier,omitempty"`
	// Shelved is set from Shelve until Resume.
	Shelved shelving `json:"shelved,omitzero"`

	savedWork
}

// savedWork is what a worktree held at its last Save.
type savedWork struct {
	Work content.State `json:"work"`
	// Pulled is the base with the user's commits that the worktree has taken in, if there are any.
	Pulled content.State `json:"pulled,omitzero"`
	// Extras is the object that lists the extras, if there are any.
	Extras string `json:"extras,omitempty"`
	// Staged is the object that lists what was staged, in the same form.
	Staged string `json:"staged,omitempty"`
	// Head and HeadBranch say what was checked out.
	Head       string `json:"head_commit,omitempty"`
	HeadBranch string `json:"head_branch,omitempty"`
	// Partial says that the folder had work which is not saved.
	Partial bool `json:"partial,omitempty"`
}

// OpenWorktree reads a worktree's record. One that has none is not made yet.
func OpenWorktree(home home.Dir, spec Spec) (*Worktree, error) {
	w := &Worktree{Spec: spec, home: home, last: &work{}}
	encoded, err := os.ReadFile(w.recordPath())
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(encoded, &w.record)
	if err != nil || w.record.Version != 1 {
		return nil, fault.Errorf(fault.InvalidInput, "%s is damaged, or from a newer perclst", w.recordPath())
	}
	return w, nil
}

const recordSuffix = ".json"

func (w *Worktree) recordPath() string { return w.Dir + recordSuffix }

func (w *Worktree) writeRecord() error {
	w.record.Version = 1
	w.record.Checkout = []byte(w.Checkout)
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
	if err := sandbox.CollectCommits(ctx, w.home, w.Dir); err != nil { // those of a run that was killed
		return nil, err
	}
	found, err := w.inspect(ctx, store)
	if err != nil {
		return nil, fmt.Errorf("saving the work in %s: %w", w.Dir, err)
	}
	// The bytes may be only in git's objects, which nothing keeps once the worktree's index is gone.
	if err := store.Keep(ctx, slices.Concat(found.edits, found.pulled)); err != nil {
		return nil, err
	}
	head, headBranch, err := w.checkedOut(ctx)
	if err != nil {
		return nil, err
	}
	extras, err := found.extras.keep(store)
	if err != nil {
		return nil, err
	}
	w.last = found
	saved := savedWork{Work: found.state, Extras: extras, Head: head, HeadBranch: headBranch, Partial: found.partial}
	staged, err := w.keepStaged(ctx, store, head)
	if err != nil {
		return nil, err
	}
	saved.Staged, err = staged.keep(store)
	if err != nil {
		return nil, err
	}
	if len(found.pulled) > 0 {
		pulled, err := store.Amend(w.record.Base, found.pulled)
		if err != nil {
			return nil, err
		}
		saved.Pulled = content.State{ID: pulled.ID}
	}
	if saved == w.record.savedWork {
		return found, nil
	}
	if err := w.hold(store, saved); err != nil {
		return nil, err
	}
	w.record.savedWork = saved
	return found, w.writeRecord()
}

// hold keeps from gc what is about to be recorded, and also what the record names now, in case a kill comes between.
func (w *Worktree) hold(store *content.Store, next savedWork) error {
	needs := content.Needs{States: append([]content.State{w.record.Base}, w.record.Earlier...)}
	for _, saved := range []savedWork{w.record.savedWork, next} {
		needs.States = append(needs.States, saved.Work, saved.Pulled)
		for _, list := range []string{saved.Extras, saved.Staged} {
			files, err := loadExtras(store, list)
			if err != nil {
				return err
			}
			needs.Objects = append(needs.Objects, files.objects(list)...)
		}
	}
	needs.States = slices.DeleteFunc(needs.States, func(state content.State) bool { return state.ID == "" })
	needs.Objects = slices.DeleteFunc(needs.Objects, func(object string) bool { return object == "" })
	return store.HoldAll(w.recordPath(), needs)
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
func (w *Worktree) LeftBehind() []string { return slices.Clone(w.last.ignored) }

// KeptPrivate lists the files that more people may use in the worktree than in the checkout after the last merge.
func (w *Worktree) KeptPrivate() []string { return slices.Sorted(slices.Values(w.last.keptPrivate)) }
