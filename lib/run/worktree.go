package run

import (
	"context"

	"perclst/lib/session"
)

func (r *Job) makeWorktree() error {
	r.update(func(record *session.Record) { record.Worktree = session.InWorktree })
	tree, err := r.env.Store.OpenWorktree(r.Record)
	if err != nil {
		return err
	}
	if err := tree.Make(context.Background(), tree.Checkout); err != nil {
		return err
	}
	r.Request.Cwd = r.env.Store.AgentDir(r.Record)
	return nil
}
