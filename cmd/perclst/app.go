package main

import (
	"os"
	"slices"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/jq"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/session"
)

// app is what a command runs in.
type app struct {
	run.Env
	line  cli.Command
	dash  int // the index of the first argument that came after "--"
	style render.Style
	json  bool
	query *jq.Query

	launcher *run.Launcher // set in the detached copy of a command
}

func (c command) execute(argv []string, log *fault.Log) error {
	flags := c.new()
	a := &app{Env: run.Env{Log: log, Ask: askHere}, line: c.line(flags)}
	args, dash, err := a.line.Parse(argv)
	a.dash = dash
	a.json = flags.format().wantsJSON()
	if a.json {
		log.Plain = false // a script that asks for JSON gets its usage errors as JSON too
	}
	if err != nil {
		return err
	}
	if err := a.chooseOutput(flags.format(), c.formats()); err != nil {
		return err
	}
	if d, ok := flags.(interface{ detaches() bool }); ok && d.detaches() {
		a.launcher = run.TakeLauncher()
		if a.launcher == nil {
			ctx, _ := cli.Interruptible()
			return run.Detach(ctx, append([]string{"perclst", "--builtin", c.name}, argv...), log)
		}
		a.Ask = a.launcher.Ask
	}
	if !c.standalone {
		if err := a.open(); err != nil {
			return err
		}
	}
	return flags.run(a, args)
}

// open loads the config and the store.
func (a *app) open() error {
	env, err := run.OpenEnv(a.Log)
	if err != nil {
		return err
	}
	env.Ask = a.Ask
	a.Env = env
	a.style = render.StyleOf(os.Stdout, a.Config)
	return nil
}

func (a *app) session(reference string) (*session.Record, error) {
	return a.Store.Resolve(reference, a.Config.Checkout)
}

// sessions resolves several references, leaving out repeats.
func (a *app) sessions(references []string) ([]*session.Record, error) {
	var records []*session.Record
	for _, reference := range references {
		record, err := a.session(reference)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID == record.ID }) {
			records = append(records, record)
		}
	}
	return records, nil
}
