package main

import "perclst/lib/run"

type resumeCommand struct{ promptFlags }

func (c *resumeCommand) run(a *app, args []string) error {
	o, err := c.options(a, args, 1)
	if err != nil {
		return err
	}
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	r, err := run.Resume(a.Env, record, o)
	if err != nil {
		return err
	}
	_, err = c.execute(a, r)
	return err
}
