package main

import (
	"perclst/lib/run"
	"perclst/lib/session"
)

type forkCommand struct {
	promptFlags
	worktreeFlag
}

func (c *forkCommand) run(a *app, args []string) error {
	return c.continueWith(a, args, func(env run.Env, parent *session.Record, o run.Options) (*run.Job, error) {
		o.Worktree = c.Worktree
		return run.Fork(env, parent, o)
	})
}
