package run

import (
	"context"
	"errors"
	"path/filepath"

	"perclst/lib/cli"
	"perclst/lib/git"
	"perclst/lib/session"
	"perclst/lib/workspace"
)

func (r *Job) inOwnWorktree() bool { return r.Record.In(r.options.Cwd).HasWorktree() }

// makeWorktree moves a first run, which was planned in the checkout, into a new worktree.
func (r *Job) makeWorktree() error {
	err := cli.Interruptibly(func(ctx context.Context) error { return r.env.Store.MakeWorktree(ctx, r.Record, nil) })
	if err != nil {
		return err
	}
	if err := r.enterWorktree(r.options); err != nil {
		return err
	}
	return r.settleRequest()
}

func (r *Job) resumeWorktree(o Options) error {
	err := cli.Interruptibly(func(ctx context.Context) error { return r.env.Store.ResumeWorktree(ctx, r.Record) })
	if err != nil {
		return err
	}
	return r.enterWorktree(o)
}

// enterWorktree checks the settings that claude will find there, which could not be read before the folder was made.
func (r *Job) enterWorktree(o Options) error {
	if _, err := git.HideHookVariables(); err != nil {
		return err
	}
	_, err := r.env.admit(r.env.Store.AgentDir(r.Record), o)
	return err
}

// copySession makes the session of a fork, which never shares its parent's worktree.
func (env Env) copySession(parent *session.Record, o Options) (record *session.Record, err error) {
	if !o.Worktree && !parent.HasWorktree() {
		return env.Store.Rewind(parent, 0, o.Name)
	}
	err = cli.Interruptibly(func(ctx context.Context) (err error) {
		record, err = env.Store.RewindInWorktree(ctx, parent, 0, o.Name)
		return err
	})
	if err != nil && record != nil { // the signal came at the last moment
		return nil, errors.Join(err, env.Store.Abandon(record))
	}
	return record, err
}

// setUpWorktree returns nil for a run that is not in its session's own worktree.
func (r *Job) setUpWorktree(ctx context.Context) (*workspace.Worktree, error) {
	if !r.inOwnWorktree() {
		return nil, nil
	}
	tree, err := r.env.Store.OpenWorktree(r.Record)
	if err != nil {
		return nil, err
	}
	logPath := filepath.Join(r.log.dir, "setup.log")
	if tree.Inherited() && r.Request.Sandbox != nil {
		return tree, r.setUpConfined(ctx, tree, logPath)
	}
	return tree, r.env.SetUp(ctx, tree, logPath, nil)
}

// saveWork also runs after an interruption. A failure is only a warning, because the folder still has the work.
func (r *Job) saveWork(ctx context.Context, tree *workspace.Worktree) {
	if tree == nil {
		return
	}
	ctx, stop := git.Linger(ctx)
	defer stop()
	if err := tree.Save(ctx); err != nil {
		r.env.Log.Warn("work_not_saved", "%v; until the next run, only that folder has it", err)
	}
}
