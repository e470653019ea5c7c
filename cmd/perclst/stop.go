package main

import (
	"context"

	"perclst/lib/overview"
	"perclst/lib/run"
)

type stopCommand struct {
	selectionFlags
	output
}

func (c *stopCommand) run(a *app, args []string) error {
	targets, err := c.targets(a, args, overview.Running)
	if err != nil {
		return err
	}
	stopped, err := run.Stop(context.Background(), targets)
	if err != nil {
		return err
	}
	return table(a, stopped, []string{"ID", "NAME", "RESULT"}, func(s run.Stopped) []string {
		result := "was not running"
		if s.WasRunning {
			result = "stopped"
		}
		name := "-"
		if s.Name != nil {
			name = *s.Name
		}
		if !a.style.Terminal { // scripts count columns
			return []string{s.ID, result, name}
		}
		return []string{run.TargetOf(a.Store, s.ID).ShortID(), name, result}
	})
}
