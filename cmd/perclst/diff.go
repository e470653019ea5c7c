package main

import (
	"os"
	"os/signal"
	"strconv"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/history"
	"perclst/lib/render"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type diffCommand struct{ output }

func (c *diffCommand) run(a *app, args []string) error {
	options := history.DiffOptions{Binary: !a.style.Terminal}
	if len(args) > 1 {
		turn, err := strconv.Atoi(args[1])
		if err != nil {
			return fault.Errorf(fault.InvalidInput, notATurn, args[1])
		}
		options.Turn = &turn
	}
	record, tree, err := read(a, args[0], (*transcript.File).Tree)
	if err != nil {
		return err
	}
	ctx, _ := cli.Interruptible() // Ctrl-C does not reach git by itself
	diff, err := a.history().Diff(ctx, record, tree, options)
	if err != nil {
		return err
	}
	signal.Reset() // printing may wait for a pager
	if a.json {
		return a.print(diff)
	}
	_, err = os.Stdout.WriteString(colorPatch(a.style, diff.Patch))
	return err
}

// colorPatch makes a patch safe and easy to read on a terminal. Elsewhere its bytes must stay as they are.
func colorPatch(style render.Style, patch string) string {
	if !style.Terminal {
		return patch
	}
	lines := strings.Split(text.Safe(patch), "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, "+") {
			lines[i] = style.Good(line)
		} else if strings.HasPrefix(line, "-") {
			lines[i] = style.Bad(line)
		}
	}
	return strings.Join(lines, "\n")
}
