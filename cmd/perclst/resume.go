package main

import (
	"perclst/lib/run"
	"perclst/lib/session"
)

type resumeCommand struct {
	Last bool `long:"last" replaces:"SESSION" description:"in place of SESSION, this project's most recently used"`
	promptFlags
}

func (c *resumeCommand) run(a *app, args []string) error {
	if c.Last {
		last, err := a.Store.LastUsed(a.Config.Project())
		if err != nil {
			return err
		}
		args = append([]string{last.ID}, args...)
		a.dash++
	}
	return c.continueWith(a, args, run.Resume)
}

// preparer is run.Resume or run.Fork.
type preparer func(run.Env, *session.Record, run.Options) (*run.Job, error)

// continueWith runs a prompt after the conversation of an existing session.
func (f *promptFlags) continueWith(a *app, args []string, prepare preparer) error {
	o, err := f.options(a, args, 1)
	if err != nil {
		return err
	}
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	job, err := prepare(a.Env, record, o)
	if err != nil {
		return err
	}
	return f.execute(a, job)
}
