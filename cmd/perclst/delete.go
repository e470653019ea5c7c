package main

import (
	"context"

	"perclst/lib/cli"
	"perclst/lib/sweep"
	"perclst/lib/text"
)

type purgeFlag struct {
	Purge bool `long:"purge" description:"remove for good, skipping the trash"`
}

type deleteCommand struct {
	purgeFlag
	output
}

func (c *deleteCommand) run(a *app, args []string) error {
	ctx, _ := cli.Interruptible() // Ctrl-C must reach git
	selection, err := sweep.Named(ctx, a.Env, args, c.Purge)
	if err != nil {
		return err
	}
	return c.delete(ctx, a, selection)
}

// delete prints the sessions that it deleted, also when it could not delete them all.
func (f purgeFlag) delete(ctx context.Context, a *app, selection *sweep.Selection) error {
	done, stop := a.progress("deleting", int64(len(selection.Records)))
	deleted, err := selection.Delete(ctx, done)
	stop()
	printErr := a.printSessions(deleted)
	if a.Log.Plain {
		sentence := "Moved %s to the trash; see: perclst restore"
		if f.Purge {
			sentence = "Removed %s for good."
		}
		a.Log.Notice("deleted", sentence, text.Count(len(deleted), "session"))
	}
	if err != nil {
		return err
	}
	return printErr
}
