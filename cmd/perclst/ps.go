package main

import (
	"perclst/lib/board"
	"perclst/lib/cli"
	"perclst/lib/live"
)

type psCommand struct {
	Watch bool `short:"w" long:"watch" description:"show a live board, to answer, message and stop runs from"`
	output
}

func (c *psCommand) run(a *app, _ []string) error {
	if c.Watch && a.json {
		return a.line.Usagef("--watch draws a screen, and has no JSON")
	}
	if c.Watch {
		ctx, stop := cli.Interruptible()
		defer stop(nil)
		return board.Show(ctx, a.Env, a.style)
	}
	runs, err := live.NewWatcher(a.Store, a.Log).Look()
	if err != nil {
		return err
	}
	if len(runs) == 0 && a.Log.Plain {
		a.Log.Notice("nothing_running", "Nothing is running.")
	}
	return table(a, runs, board.Header, func(r live.Run) []string { return board.Row(a.style, r) })
}
