package main

import (
	"os"
	"os/signal"
	"strconv"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/snapshot"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type diffCommand struct{ output }

func (c *diffCommand) run(a *app, args []string) error {
	record, tree, err := read(a, args[0], (*transcript.File).Tree)
	if err != nil {
		return err
	}
	oldest, newest := tree.Rewindable()-1, 0
	if len(args) > 1 {
		if newest, err = strconv.Atoi(args[1]); err != nil || newest < 0 || newest > oldest {
			return fault.Errorf(fault.InvalidInput, "there is no turn %s: the valid range is 0 to %d", args[1], oldest).WithHint("see: perclst rewind --list " + record.ShortID())
		}
		oldest = newest
	}
	store, turns, err := a.snapshotsOf(record, tree, oldest, newest)
	if err != nil {
		return err
	}
	ctx, _ := cli.Interruptible() // Ctrl-C does not reach git by itself
	effect, err := store.Effect(ctx, turns)
	if err != nil {
		return err
	}
	defer effect.Close()
	a.warnLarge(effect.Large)
	if effect.Overlapped {
		a.Log.Warn("overlapped", "another run worked in the same tree meanwhile, so this may hold its changes too")
	}
	patch, err := effect.Patch(ctx, !a.style.Terminal)
	signal.Reset() // printing may wait for a pager
	switch {
	case err != nil:
		return err
	case a.json:
		return a.print(struct {
			Files []snapshot.Change `json:"files"`
			Patch string            `json:"patch"`
		}{effect.Changes(), patch})
	case a.style.Terminal:
		lines := strings.Split(text.Safe(patch), "\n")
		for i, line := range lines {
			if strings.HasPrefix(line, "+") {
				lines[i] = a.style.Good(line)
			} else if strings.HasPrefix(line, "-") {
				lines[i] = a.style.Bad(line)
			}
		}
		patch = strings.Join(lines, "\n")
	}
	_, err = os.Stdout.WriteString(patch)
	return err
}
