package main

import (
	"context"

	"perclst/lib/run"
)

type stopCommand struct{ output }

func (c *stopCommand) run(a *app, args []string) error {
	targets, err := a.finder().FindAll(args)
	if err != nil {
		return err
	}
	stopped, err := run.Stop(context.Background(), targets)
	if err != nil {
		return err
	}
	return table(a, stopped, []string{"ID", ""}, func(s run.Stopped) []string {
		if s.WasRunning {
			return []string{s.ID, "stopped"}
		}
		return []string{s.ID, "was not running"}
	})
}
