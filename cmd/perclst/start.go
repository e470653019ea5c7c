package main

import "perclst/lib/run"

type startCommand struct{ promptFlags }

func (c *startCommand) run(a *app, args []string) error {
	o, err := c.options(a, args, 0)
	if err != nil {
		return err
	}
	return c.start(a, o)
}

func (f *agentFlags) start(a *app, o run.Options) error {
	r, err := run.Start(a.Env, o)
	if err != nil {
		return err
	}
	return f.execute(a, r)
}
