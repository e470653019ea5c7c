package main

import (
	"os"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/text"
)

type sendCommand struct {
	Now   bool `long:"now" description:"cut the current turn short first"`
	After bool `long:"after" description:"wait for the current turn to end, and start another"`
	output
}

func (c *sendCommand) run(a *app, args []string) error {
	when := event.Next
	switch {
	case c.Now && c.After:
		return a.line.Usagef("--now contradicts --after")
	case c.Now:
		when = event.Now
	case c.After:
		when = event.After
	}
	target, err := a.finder().Find(args[0])
	if err != nil {
		return err
	}
	message, err := readMessage(args[1])
	if err != nil {
		return err
	}
	ctx, stop := cli.Interruptible()
	defer stop(nil)
	sent, err := target.Send(ctx, message, when)
	if err != nil {
		return err
	}
	return a.report(sent, "Sent to %s.", args[0])
}

func readMessage(arg string) (string, error) {
	if arg != "-" {
		return arg, nil
	}
	piped, err := text.Read(os.Stdin, event.MaxMessage)
	if err != nil {
		return "", fault.Errorf(fault.InvalidInput, "the message on stdin: %v", err)
	}
	return strings.TrimRight(piped, "\r\n"), nil
}
