package main

import (
	"perclst/lib/event"
	"perclst/lib/session"
)

// filterFlags select sessions.
//
//nolint:lll // a struct tag cannot be wrapped
type filterFlags struct {
	Labels []string `short:"l" long:"label" value-name:"LABEL" description:"only sessions with this label; may be repeated"`
	Like   string   `long:"like" value-name:"TEXT" description:"only sessions whose name contains TEXT"`
	Status string   `long:"status" value-name:"STATUS" choices:"active,waiting,completed,failed,interrupted" description:"only active, waiting, completed, failed or interrupted sessions"`
	Here   bool     `long:"here" description:"only this project's sessions"`
}

func (f filterFlags) filter(a *app) session.Filter {
	filter := session.Filter{Labels: f.Labels, Like: f.Like, Status: event.Status(f.Status)}
	if f.Here {
		filter.Project = a.Config.Project()
	}
	return filter
}

func (f filterFlags) selected(a *app) ([]*session.Record, error) {
	return a.Store.Select(f.filter(a).Matches)
}
