package main

import (
	"context"

	"perclst/lib/overview"
	"perclst/lib/run"
	"perclst/lib/text"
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
	for _, s := range stopped {
		for _, message := range s.Undelivered { // nobody may be reading the run's own warning
			a.Log.Warn("message_not_delivered", "%s was stopped before it answered the message %q",
				s.ID, text.Head(message, 200))
		}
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
