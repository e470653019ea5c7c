package main

import (
	"cmp"
	"strings"

	"perclst/lib/session"
	"perclst/lib/text"
)

type tagCommand struct {
	Clear bool `long:"clear" description:"remove all labels"`
	output
}

func (c *tagCommand) run(a *app, args []string) error {
	if c.Clear == (len(args) > 1) {
		return a.line.Usagef("give either labels or --clear")
	}
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	record, err = a.Store.Amend(record.ID, func(r *session.Record) { r.Metadata.Labels = text.Union(args[1:]) })
	if err != nil {
		return err
	}
	labels := cmp.Or(strings.Join(record.Metadata.Labels, ", "), "none")
	return a.report(viewOf(record), "Labels of %s: %s", record.Title(), labels)
}
