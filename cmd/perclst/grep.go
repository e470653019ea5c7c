package main

import (
	"regexp"
	"slices"
	"strconv"

	"perclst/lib/disk"
	"perclst/lib/overview"
	"perclst/lib/session"
)

type grepCommand struct {
	Tools      bool `long:"tools" description:"also search tool calls and their results"`
	IgnoreCase bool `short:"i" long:"ignore-case" description:"ignore letter case"`
	Fixed      bool `short:"F" long:"fixed-strings" description:"take PATTERN as plain text"`
	filterFlags
	output
}

func (c *grepCommand) run(a *app, args []string) error {
	pattern, err := c.compile(args[0])
	if err != nil {
		return a.line.Usagef("PATTERN: %v", err)
	}
	records, err := c.searched(a, args[1:])
	if err != nil {
		return err
	}
	sessions, stop := a.overview("searching", records)
	hits, err := sessions.Search(pattern, c.Tools)
	stop()
	if err != nil {
		return err
	}
	if hits == nil && a.Log.Plain {
		a.Log.Notice("no_match", "Nothing matches.")
	}
	return table(a, hits, []string{"SESSION", "N", "IN", "TEXT"}, func(hit overview.Hit) []string {
		title := hit.Record.ShortID() // a name means another session in another project
		if disk.SamePath(hit.Record.Workspace, a.Config.Checkout) {
			title = hit.Record.Title()
		}
		return []string{title, strconv.Itoa(hit.Index), hit.Where, hit.Text}
	})
}

func (c *grepCommand) compile(source string) (*regexp.Regexp, error) {
	if c.Fixed {
		source = regexp.QuoteMeta(source)
	}
	if c.IgnoreCase {
		source = "(?i)" + source
	}
	return regexp.Compile("(?m)" + source)
}

// searched returns the sessions that pass the filter, out of those named or else out of all.
func (c *grepCommand) searched(a *app, references []string) ([]*session.Record, error) {
	if len(references) == 0 {
		return c.selected(a)
	}
	named, err := a.sessions(references)
	if err != nil {
		return nil, err
	}
	filter := c.filter(a)
	return slices.DeleteFunc(named, func(r *session.Record) bool { return !filter.Matches(r) }), nil
}
