package engine

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/git"
	"perclst/lib/pipeline/spec"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

// place is where a task works.
type place struct {
	dir  string
	tree *workspace.Worktree // nil in the user's checkout
}

// save records the work in a worktree, also after an interruption.
func (p place) save(ctx context.Context) error {
	if p.tree == nil {
		return nil
	}
	saving, stopSaving := git.Linger(ctx)
	defer stopSaving()
	return p.tree.Save(saving)
}

func worktreesDir(store *session.Store, runID string) string {
	return filepath.Join(store.Home.Real().Worktrees(), runID)
}

func hasWorktrees(store *session.Store, runID string) bool {
	entries, _ := os.ReadDir(worktreesDir(store, runID)) // absent for most runs
	return len(entries) > 0
}

// removeAbandonedWorktrees removes the old worktrees of a run that no command will continue, as after --fresh.
func removeAbandonedWorktrees(store *session.Store, run *Record, age time.Duration) error {
	if run.Status == event.Active || !hasWorktrees(store, run.ID) {
		return nil
	}
	entries, err := os.ReadDir(runsDir(store))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".last" {
			continue
		}
		last, err := os.ReadFile(filepath.Join(runsDir(store), entry.Name()))
		if err != nil {
			return err
		}
		if string(last) == run.ID && run.Status != event.Completed {
			return nil
		}
	}
	return workspace.RemoveAbandoned(context.Background(), store.Home, worktreesDir(store, run.ID), age)
}

// inWorktrees runs each task of a group in a worktree of its own, and then merges all their work.
func (r *Run) inWorktrees(ctx context.Context, group *spec.Task, state TaskState, at place) error {
	root, _ := git.Root(at.dir) // the loader has checked it
	var trees []*workspace.Worktree
	for _, t := range group.Tasks {
		tree, err := r.worktreeOf(t, root, state)
		if err != nil {
			return fmt.Errorf("%v: %w", group, err)
		}
		trees = append(trees, tree)
	}
	if !state.Merged {
		if err := r.workAndMerge(ctx, group, trees, root, at); err != nil {
			r.env.Log.Notice("worktrees_kept", "The worktrees are kept in %s. The same command goes on in them; "+
				"--fresh makes new ones, and leaves these for perclst gc.", filepath.Dir(trees[0].Dir))
			return err
		}
	}
	for i, tree := range trees {
		if err := r.removeWorktree(group.Tasks[i], tree); err != nil {
			r.env.Log.Warn("worktree_left", "%v", err)
		}
	}
	return nil
}

func (r *Run) worktreeOf(t *spec.Task, root string, group TaskState) (*workspace.Worktree, error) {
	folder := t.ID
	if group.Base != "" {
		folder += "-" + group.Base[:7]
	}
	name := t.Name
	if name == "" {
		name = t.ID
	}
	return workspace.OpenWorktree(r.env.Store.Home, workspace.Spec{
		Dir: filepath.Join(worktreesDir(r.env.Store, r.Record.ID), folder), Checkout: root,
		Title: t.String(), Branch: []string{r.Record.ShortID(), name},
	})
}

func (r *Run) workAndMerge(ctx context.Context, group *spec.Task, trees []*workspace.Worktree, root string, at place) error {
	below, _ := disk.Within(root, at.dir)
	places := map[*spec.Task]place{}
	for i, t := range group.Tasks {
		if err := r.prepareWorktree(ctx, t, trees[i], r.state(group)); err != nil {
			return fmt.Errorf("%v: %w", t, err)
		}
		places[t] = place{dir: filepath.Join(trees[i].Dir, below), tree: trees[i]}
		if err := os.MkdirAll(places[t].dir, 0o755); err != nil { // git has no empty folders
			return err
		}
	}
	if err := r.parallel(ctx, group.Tasks, func(t *spec.Task) place { return places[t] }); err != nil {
		return err
	}
	if err := r.merge(ctx, group, trees, root, at); err != nil {
		return fmt.Errorf("%v: %w", group, err)
	}
	return nil
}

// prepareWorktree goes on with what an unfinished run left. If that is nothing, the task starts over.
func (r *Run) prepareWorktree(ctx context.Context, t *spec.Task, tree *workspace.Worktree, group TaskState) error {
	if group.Base != "" {
		branch := "perclst/" + r.Record.ShortID() + "/" + filepath.Base(tree.Dir)
		if err := tree.Adopt(ctx, branch, group.Base, group.Attempts-1); err != nil {
			return err
		}
	}
	if tree.CanResume() {
		return tree.Resume(ctx)
	}
	for inner := range spec.All(t) {
		if state := r.state(inner); state.Status == event.Completed || state.Tolerated || state.Merged {
			r.update(inner, (*TaskState).reset)
		}
	}
	if err := r.removeWorktree(t, tree); err != nil {
		return err
	}
	return tree.Make(ctx, tree.Checkout)
}

func (r *Run) merge(ctx context.Context, group *spec.Task, trees []*workspace.Worktree, root string, at place) error {
	merge, err := workspace.PlanMerge(ctx, r.env.Store.Home, root, trees)
	if err != nil {
		return err
	}
	defer merge.Close()
	undoID, err := merge.Apply()
	if err != nil {
		return err
	}
	for _, id := range merge.Interrupted {
		r.env.Log.Warn("interrupted_write", "An earlier write to these files was interrupted. To undo it: %s",
			workspace.UndoCommand(id))
	}
	if at.tree != nil { // the outer merge is the one to undo
		if err := at.save(ctx); err != nil {
			return err
		}
		undoID = ""
	}
	r.update(group, func(s *TaskState) {
		s.Merged = true
		if undoID != "" {
			s.UndoCommand = workspace.UndoCommand(undoID)
		}
	})
	if undoID != "" {
		r.env.Log.Notice("merged", "Merged %s from %v. To undo: %s",
			text.Count(len(merge.Files), "file"), group, r.state(group).UndoCommand)
	}
	for _, tree := range trees {
		if ignored := tree.LeftBehind(); len(ignored) > 0 {
			r.env.Log.Warn("ignored_files", "%s made ignored files, which are not brought back: %s",
				tree.Title, text.Head(strings.Join(ignored, ", "), 300))
		}
		if private := tree.KeptPrivate(); len(private) > 0 {
			r.env.Log.Warn("kept_private", "%s left files open to more people than yours are, which stay closed: %s",
				tree.Title, text.Head(strings.Join(private, ", "), 300))
		}
	}
	return nil
}

func (r *Run) removeWorktree(t *spec.Task, tree *workspace.Worktree) error {
	kept, err := tree.Remove()
	if len(kept) > 0 {
		r.update(t, func(s *TaskState) { s.Branches = config.Union(s.Branches, kept) })
		r.env.Log.Notice("branch_kept", "The commits of %v are kept on %s.", t, strings.Join(kept, ", "))
	}
	return err
}
