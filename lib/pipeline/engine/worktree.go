package engine

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/git"
	"perclst/lib/sandbox"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

// place is where a task works. A group hands its place on to its members.
type place struct {
	dir  string
	tree *workspace.Worktree // nil in the user's checkout
	// sandbox is the nearest choice of a task, a group or the run. It is nil if none has made one.
	sandbox *bool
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

// runInWorktrees runs each task of a group in a worktree of its own, and then merges all their work.
func (r *Runner) runInWorktrees(ctx context.Context, group attempt) error {
	root, _ := git.Root(group.dir) // the loader has checked that there is one
	below, _ := disk.Within(root, group.dir)
	var branches []branch
	for _, member := range group.members() {
		tree, err := r.openWorktree(member, root, group.state)
		if err != nil {
			return fmt.Errorf("%v: %w", group, err)
		}
		at := place{dir: filepath.Join(tree.Dir, below), tree: tree, sandbox: group.sandbox}
		branches = append(branches, branch{instance: member, place: at})
	}
	if !group.state.Merged {
		if err := r.workAndMerge(ctx, group, branches, root); err != nil {
			r.env.Log.Notice("worktrees_kept", "The worktrees are kept in %s. The same command goes on in them; "+
				"--fresh makes new ones, and leaves these for perclst gc.", filepath.Dir(branches[0].tree.Dir))
			return err
		}
	}
	for _, b := range branches {
		if err := r.removeWorktree(b); err != nil {
			r.env.Log.Warn("worktree_left", "%v", err)
		}
	}
	return nil
}

func (r *Runner) openWorktree(in instance, root string, group TaskState) (*workspace.Worktree, error) {
	layout := ""
	if r.record.Layout > 0 {
		layout = fmt.Sprintf("-v%d", r.record.Layout+1)
	}
	name := in.key + layout
	if group.Base != "" {
		name += "-" + group.Base[:7]
	}
	return workspace.OpenWorktree(r.env.Store.Home, workspace.Spec{
		Dir:      filepath.Join(worktreesDir(r.env.Store, r.record.ID), name),
		Checkout: root,
		Title:    in.String(),
		Branch:   []string{r.record.ShortID(), cmp.Or(in.Head().Name, in.key) + layout},
	})
}

func (r *Runner) workAndMerge(ctx context.Context, group attempt, branches []branch, root string) error {
	var trees []*workspace.Worktree
	for _, b := range branches {
		if err := r.prepareWorktree(ctx, b, group.state); err != nil {
			return fmt.Errorf("%v: %w", b, err)
		}
		if err := os.MkdirAll(b.dir, 0o755); err != nil { // git has no empty folders
			return err
		}
		trees = append(trees, b.tree)
	}
	if err := r.setUpWorktrees(ctx, branches, r.setupConfinement(group)); err != nil {
		return err
	}
	if err := r.runParallel(ctx, branches); err != nil {
		return err
	}
	if err := r.merge(ctx, group, trees, root); err != nil {
		return fmt.Errorf("%v: %w", group, err)
	}
	for _, tree := range trees {
		tree.WarnOfWhatStayed(r.env.Log)
	}
	return nil
}

func (r *Runner) setUpWorktrees(ctx context.Context, branches []branch, confinement *sandbox.Grants) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.options.Jobs)
	for _, b := range branches {
		log := filepath.Join(r.env.Store.RunDir(r.record.ID), b.key+"-setup.log")
		group.Go(func() error { return r.env.SetUp(ctx, b.tree, log, confinement) })
	}
	return group.Wait()
}

// prepareWorktree goes on with what an unfinished run left. If that is nothing, the branch starts over.
func (r *Runner) prepareWorktree(ctx context.Context, b branch, group TaskState) error {
	if group.Base != "" {
		name := "perclst/" + r.record.ShortID() + "/" + filepath.Base(b.tree.Dir)
		if err := b.tree.Adopt(ctx, name, group.Base, group.Attempts-1); err != nil {
			return err
		}
	}
	if b.tree.CanResume() {
		return b.tree.Resume(ctx)
	}
	for in := range withMembers(b.instance) {
		if state := r.journal.state(in); state.Status == event.Completed || state.Tolerated || state.Merged {
			r.update(in, (*TaskState).reset)
		}
	}
	if err := r.removeWorktree(b); err != nil {
		return err
	}
	return b.tree.Make(ctx, b.tree.Checkout)
}

func (r *Runner) merge(ctx context.Context, group attempt, trees []*workspace.Worktree, root string) error {
	merge, err := workspace.PlanMerge(ctx, r.env.Store.Home, root, trees)
	if err != nil {
		return err
	}
	defer merge.Close()
	undoID, err := merge.Apply()
	if err != nil {
		return err
	}
	merge.WarnOfInterrupted(r.env.Log)
	if err := group.save(ctx); err != nil {
		return err
	}
	undoable := undoID != "" && group.tree == nil // inside a worktree, the outer merge is the one to undo
	state := r.update(group.instance, func(s *TaskState) {
		s.Merged = true
		if undoable {
			s.UndoCommand = workspace.UndoCommand(undoID)
		}
	})
	if undoable {
		r.env.Log.Notice("merged", "Merged %s from %v. To undo: %s",
			text.Count(len(merge.Files), "file"), group, state.UndoCommand)
	}
	return nil
}

func (r *Runner) removeWorktree(b branch) error {
	kept, err := b.tree.Remove()
	if len(kept) > 0 {
		r.update(b.instance, func(s *TaskState) { s.Branches = text.Union(s.Branches, kept) })
		r.env.Log.Notice("branch_kept", "The commits of %v are kept on %s.", b, strings.Join(kept, ", "))
	}
	return err
}
