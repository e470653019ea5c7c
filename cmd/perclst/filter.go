package main

import (
	"perclst/lib/event"
	"perclst/lib/run"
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

// selectionFlags choose runs in place of their ids.
type selectionFlags struct {
	All bool `long:"all" description:"every session and pipeline run that is running"`
	filterFlags
}

// targets returns the runs that args name, or else those that choose finds with the flags.
func (f selectionFlags) targets(
	a *app, args []string, choose func(run.Env, session.Filter) ([]run.Target, error),
) ([]run.Target, error) {
	selects := f.All || f.Here || f.Labels != nil || f.Like != "" || f.Status != ""
	switch {
	case selects && len(args) > 0:
		return nil, a.line.Usagef("give ids, or --all or filter flags, but not both")
	case len(args) > 0:
		return a.finder().FindAll(args)
	case !selects:
		return nil, a.line.Usagef("missing ID, --all or a filter flag")
	}
	targets, err := choose(a.Env, f.filter(a))
	if err == nil && len(targets) == 0 {
		a.Log.Notice("no_runs", "No run matches.")
	}
	return targets, err
}
