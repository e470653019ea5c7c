package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/session"
	"perclst/lib/spawn"
)

func worktreesDir(store *session.Store, runID string) string {
	return filepath.Join(store.Home, "worktrees", runID)
}

// worktree is where one parallel task works.
type worktree struct {
	task        *Task
	dir, branch string
}

// inWorktrees runs each task of a group on a branch of its own, from the
// working tree as it stands, and then brings all their changes back to it.
func (r *Run) inWorktrees(ctx context.Context, group *Task, state TaskState, dir string) error {
	root, _ := config.GitRoot(dir) // the loader has checked it
	below, _ := disk.Within(root, dir)
	repo := git.Repo{Dir: root}.Until(ctx)
	trees, err := r.addWorktrees(repo, group, &state)
	if err != nil {
		return fmt.Errorf("%v: %w", group, err)
	}
	dirs := map[*Task]string{}
	for _, tree := range trees {
		dirs[tree.task] = filepath.Join(tree.dir, below)
		if err := os.MkdirAll(dirs[tree.task], 0o755); err != nil { // git has no empty folders
			return err
		}
	}
	failure := r.parallel(ctx, group.Tasks, func(t *Task) string { return dirs[t] })
	saving, stopSaving := git.Linger(ctx)
	defer stopSaving()
	for _, tree := range trees { // after a failure too, so that the branches hold the work
		err = cmp.Or(err, tree.commit(saving))
	}
	for _, tree := range trees {
		if failure == nil && err == nil {
			err = tree.checkLeftovers(ctx, r.env.Log)
		}
	}
	if failure == nil && err == nil {
		err = r.merge(repo, state.Base, trees)
	}
	if failure != nil || err != nil {
		r.env.Log.Notice("worktrees_kept", "The worktrees are kept in %s. The same command goes on in them, without your later changes; --fresh makes new ones, "+
			"and leaves these for git worktree remove.", filepath.Dir(trees[0].dir))
		return cmp.Or(failure, fmt.Errorf("%v: %w", group, err))
	}
	r.update(group, func(s *TaskState) { s.Status = spawn.Completed }) // before the branches go
	r.worktreeChanges.Lock()
	defer r.worktreeChanges.Unlock()
	repo = repo.Uninterrupted()
	for _, tree := range trees {
		if _, err = repo.Run("worktree", "remove", "--force", tree.dir); err == nil {
			_, err = repo.Run("branch", "-D", tree.branch)
		}
		if err != nil {
			r.env.Log.Warn("worktree_left", "%v", err)
		}
	}
	_ = os.Remove(worktreesDir(r.env.Store, r.Record.ID)) // unless another group is using it
	return nil
}

// addWorktrees keeps those that an unfinished run left.
func (r *Run) addWorktrees(repo git.Repo, group *Task, state *TaskState) (trees []worktree, err error) {
	r.worktreeChanges.Lock() // git cannot add two at once
	defer r.worktreeChanges.Unlock()
	if state.Base == "" {
		head, _ := repo.Run("rev-parse", "--quiet", "--verify", "HEAD") // none before the first commit
		err = r.withPrivateIndex(repo, func(private git.Repo) (err error) {
			state.Base, err = commitAll(private, "The working tree before "+group.String(), head)
			return err
		})
		if err != nil {
			return nil, err
		}
		r.update(group, func(s *TaskState) { s.Base = state.Base })
	}
	for _, t := range group.Tasks {
		name := t.ID + "-" + state.Base[:7]
		tree := worktree{t, filepath.Join(disk.Real(worktreesDir(r.env.Store, r.Record.ID)), name), "perclst/" + r.Record.ShortID() + "/" + name}
		if trees = append(trees, tree); disk.Exists(filepath.Join(tree.dir, ".git")) {
			continue
		}
		if err := os.MkdirAll(filepath.Dir(tree.dir), disk.DirMode); err != nil {
			return nil, err
		}
		// A new branch holds none of the task's earlier work, so it must be known whether this made one.
		if _, err := repo.Uninterrupted().Run("branch", tree.branch, state.Base); err == nil {
			r.restart(t)
		}
		if err := tree.checkOut(repo); err != nil {
			return nil, err
		}
	}
	return trees, nil
}

// checkOut leaves no half of a worktree: the next run would take the missing files for the task's deletions.
func (w worktree) checkOut(repo git.Repo) error {
	existed := disk.Exists(w.dir)
	// The second --force takes over the lock of a git that was killed here.
	_, err := repo.Run("worktree", "add", "--quiet", "--force", "--force", w.dir, w.branch)
	if err != nil && !existed {
		return errors.Join(err, os.RemoveAll(w.dir))
	}
	return err
}

func (r *Run) restart(branch *Task) {
	for t := range All(branch) {
		if r.state(t).Status == spawn.Completed {
			r.update(t, func(s *TaskState) { s.Status = Pending })
		}
	}
}

func (r *Run) withPrivateIndex(repo git.Repo, use func(git.Repo) error) error {
	dir, err := disk.TempDir(r.env.Store.Home)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	private, err := repo.WithIndexCopy(dir)
	if err != nil {
		return err
	}
	return use(private)
}

// commitAll makes a commit of all that is not ignored. It moves no branch and runs no hook.
func commitAll(repo git.Repo, message, parent string) (string, error) {
	if _, err := repo.Run("add", "--all"); err != nil {
		return "", err
	}
	tree, err := repo.Run("write-tree")
	if err != nil {
		return "", err
	}
	return commitTree(repo, tree, message, parent)
}

func commitTree(repo git.Repo, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		if parent != "" {
			args = append(args, "-p", parent)
		}
	}
	return repo.With("GIT_AUTHOR_NAME=perclst", "GIT_AUTHOR_EMAIL=", "GIT_COMMITTER_NAME=perclst", "GIT_COMMITTER_EMAIL=").Run(args...)
}

func (w worktree) commit(ctx context.Context) error {
	repo := git.Repo{Dir: w.dir}.Until(ctx)
	commit, err := commitAll(repo, "The work of "+w.task.String(), "HEAD")
	if err == nil {
		_, err = repo.Run("update-ref", "refs/heads/"+w.branch, commit)
	}
	return err
}

func hasWorktrees(store *session.Store, runID string) bool {
	return os.Remove(worktreesDir(store, runID)) != nil && disk.Exists(worktreesDir(store, runID)) // an empty folder goes
}
