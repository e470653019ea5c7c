package main

import (
	"reflect"
	"strings"
	"time"

	"perclst/lib/cli"
	"perclst/lib/session"
	"perclst/lib/sweep"
	"perclst/lib/text"
)

type sweepCommand struct {
	From      string `long:"from" value-name:"DATE" description:"only sessions created on or after this day"`
	To        string `long:"to" value-name:"DATE" description:"only sessions created on or before this day"`
	OlderThan string `long:"older-than" value-name:"AGE" description:"only sessions last used longer ago, such as 30d"`
	filterFlags
	AnonOnly bool `long:"anon-only" description:"only sessions with no name"`
	DryRun   bool `long:"dry-run" description:"list them and delete nothing"`
	Force    bool `long:"force" description:"needed with neither --to nor --older-than"`
	purgeFlag
	output
}

func (c *sweepCommand) run(a *app, _ []string) error {
	filter, err := c.sweepFilter(a)
	if err != nil {
		return err
	}
	ctx, _ := cli.Interruptible() // Ctrl-C must reach git
	selection, err := sweep.Matching(ctx, a.Env, filter, c.Purge)
	if err != nil {
		return err
	}
	if !c.DryRun {
		return c.delete(ctx, a, selection)
	}
	if err := a.printSessions(selection.Records); err != nil {
		return err
	}
	if a.Log.Plain {
		a.Log.Notice("dry_run", "%s would be deleted.", text.Count(len(selection.Records), "session"))
	}
	return nil
}

func (c *sweepCommand) sweepFilter(a *app) (filter session.Filter, err error) {
	filter = c.filter(a)
	filter.Unnamed = c.AnonOnly
	if c.From != "" {
		filter.CreatedFrom, err = cli.ParseDay(c.From)
		if err != nil {
			return filter, a.line.Usagef("--from: %v", err)
		}
	}
	if c.To != "" {
		last, err := cli.ParseDay(c.To)
		if err != nil {
			return filter, a.line.Usagef("--to: %v", err)
		}
		filter.CreatedBefore = last.AddDate(0, 0, 1)
	}
	if c.OlderThan != "" {
		age, err := parseAge(a, c.OlderThan)
		if err != nil {
			return filter, err
		}
		filter.UsedBefore = time.Now().Add(-age)
	}
	switch {
	case reflect.ValueOf(filter).IsZero():
		return filter, a.line.Usagef("give at least one filter")
	case c.To != "" && !filter.CreatedFrom.Before(filter.CreatedBefore):
		return filter, a.line.Usagef("--from %s is after --to %s", c.From, c.To)
	case c.To == "" && c.OlderThan == "" && !c.Force && !c.DryRun:
		return filter, a.line.Usagef("with neither --to nor --older-than this takes today's sessions too: " +
			"check with --dry-run, then add --force")
	}
	return filter, nil
}

func parseAge(a *app, written string) (time.Duration, error) {
	age, err := cli.ParseDuration(written)
	switch {
	case err != nil || age < 0:
		return 0, a.line.Usagef("--older-than: %q is not an age such as 12h, 30d or 2w", written)
	case strings.EqualFold(strings.TrimLeft(written, "0123456789. "), "m"):
		return 0, a.line.Usagef("--older-than %s could be minutes or months: write min, or days as in 180d", written)
	}
	return time.Duration(age), nil
}
