package main

import (
	"errors"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/text"
)

type discardCommand struct{ output }

func (c *discardCommand) run(a *app, args []string) error {
	records, err := a.sessions(args)
	if err != nil {
		return err
	}
	ctx, _ := cli.Interruptible() // Ctrl-C must reach git
	_, stopProgress := a.progress("discarding", 0)
	discarded, err := a.work().Discard(ctx, records)
	stopProgress()
	if len(discarded) == 0 {
		return err
	}
	var lines []string
	for _, record := range records[:len(discarded)] {
		name := text.ShellWords([]string{record.Title()})
		lines = append(lines, "Discarded the worktree of "+record.Title()+". To undo: perclst restore "+name)
	}
	printErr := a.report(discarded, "%s", strings.Join(lines, "\n"))
	return errors.Join(err, printErr)
}
