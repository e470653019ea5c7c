package main

import "perclst/lib/run"

type startCommand struct {
	promptFlags
	worktreeFlag
}

type worktreeFlag struct {
	Worktree bool `short:"w" long:"worktree" description:"work in a git worktree of its own"`
}

func (c *startCommand) run(a *app, args []string) error {
	o, err := c.options(a, args, 0)
	if err != nil {
		return err
	}
	o.Worktree = c.Worktree
	return c.start(a, a.Env, o)
}

func (f *agentFlags) start(a *app, env run.Env, o run.Options) error {
	job, err := run.Start(env, o)
	if err != nil {
		return err
	}
	return f.execute(a, job)
}
