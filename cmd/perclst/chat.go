package main

import (
	"perclst/lib/run"
	"perclst/lib/spawn"
)

type chatCommand struct {
	modelFlags
	projectSettingsFlag
	sandboxFlags
	output
}

func (c *chatCommand) run(a *app, args []string) error {
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	o, err := c.confine(a, run.Options{Request: spawn.Request{
		Prompt: "(typed in claude)", Model: c.Model, Effort: c.Effort, NoProjectSettings: c.NoProjectSettings,
	}})
	if err != nil {
		return err
	}
	job, err := run.Resume(a.Env, record, o)
	if err != nil {
		return err
	}
	return job.Chat()
}
