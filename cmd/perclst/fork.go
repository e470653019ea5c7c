package main

import "perclst/lib/run"

type forkCommand struct{ promptFlags }

func (c *forkCommand) run(a *app, args []string) error { return c.continueWith(a, args, run.Fork) }
