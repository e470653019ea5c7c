package main

import (
	"perclst/lib/session"
	"perclst/lib/text"
)

type renameCommand struct {
	Labels []string `short:"l" long:"label" value-name:"LABEL…" many:"trailing" description:"also replace the labels"`
	output
}

func (c *renameCommand) run(a *app, args []string) error {
	if err := session.CheckName("name", args[1]); err != nil {
		return err
	}
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	record, err = a.Store.Amend(record.ID, func(r *session.Record) {
		r.Name = args[1]
		if c.Labels != nil {
			r.Metadata.Labels = text.Union(c.Labels)
		}
	})
	if err != nil {
		return err
	}
	return a.report(viewOf(record), "Session %s is now named %s", record.ShortID(), record.Name)
}
