package workspace

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
)

// Adopt gives a record to a worktree from before there were records. Its branch began at base, a commit of the user's
// files, and got a commit of its own after each attempt that was not killed. If neither the folder nor the branch is
// sure to hold the work of all the attempts, the worktree stays unmade.
func (w *Worktree) Adopt(ctx context.Context, branch, base string, attempts int) error {
	if w.record.Branch != "" {
		return nil // it has one
	}
	repo := git.Repo{Dir: w.Checkout}.Until(ctx)
	tip, err := repo.Resolve("refs/heads/" + branch)
	if err != nil {
		return err
	}
	record := worktreeRecord{Branch: branch, Start: base, StartedAt: time.Now().UTC()}
	saves := 0
	if tip != "" {
		authors, err := repo.Run("rev-list", "--no-commit-header", "--format=%an<%ae>", base+".."+tip)
		if err != nil {
			return err
		}
		saves = strings.Count(authors, "perclst<>")
		if saves == strings.Count(authors, "<") { // none is the task's own, so the branch need not be kept
			record.Start = tip
		}
	}
	if !isCheckedOut(w.Dir) {
		if tip == "" || saves == 0 || saves < attempts {
			w.record = record // for Remove to clear away
			return nil
		}
		if err := w.checkOut(ctx, branch); err != nil {
			return err
		}
	}

	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	first := &Worktree{Spec: Spec{Dir: w.Dir + "-base", Checkout: w.Checkout}, home: w.home}
	if err := first.checkOut(ctx, base); err != nil {
		return err
	}
	state, err := store.Capture(ctx, first.Dir, content.Options{})
	if err != nil {
		return err
	}
	if err := first.unregister(); err != nil {
		return err
	}
	w.record = record
	w.record.Partial = true // until it is saved
	if err := w.recordMade(store, state); err != nil {
		return err
	}
	_, err = w.save(ctx, store)
	return err
}

// isCheckedOut goes by the index, which git writes after all the files.
func isCheckedOut(dir string) bool {
	if !disk.Exists(filepath.Join(dir, ".git")) {
		return false
	}
	index, err := git.Repo{Dir: dir}.Path("index")
	return err == nil && disk.Exists(index)
}

func (w *Worktree) checkOut(ctx context.Context, revision string) error {
	if err := w.unregister(); err != nil {
		return err
	}
	if err := w.register(ctx, revision); err != nil {
		return err
	}
	_, err := git.Repo{Dir: w.Dir}.Until(ctx).Run("reset", "--quiet", "--hard", "--no-recurse-submodules")
	return err
}
