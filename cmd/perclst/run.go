package main

import (
	"cmp"
	"context"
	"os"
	"strings"
	"time"
	"unicode"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/spec"
	"perclst/lib/pipeline/view"
	"perclst/lib/render"
	"perclst/lib/text"
)

type runCommand struct {
	modelFlags
	policyFlags
	Vars       []string `long:"var" value-name:"KEY=VALUE" description:"set a variable; may be repeated"`
	Jobs       int      `short:"j" long:"jobs" value-name:"N" base:"10" default:"8" description:"run at most N tasks at once (default 8)"`
	DryRun     bool     `long:"dry-run" description:"check the file and print the plan"`
	Fresh      bool     `long:"fresh" description:"start over, even if the last run did not finish"`
	Batch      bool     `long:"batch" description:"print plain lines, not the live view"`
	OutputOnly bool     `long:"output-only" description:"print the last agent's answer and nothing else"`
	scopeFlags
	config.Limits
	detachFlag
	output
}

func (c *runCommand) run(a *app, args []string) error {
	o, vars, err := c.options(a)
	if err != nil {
		return err
	}
	p, err := spec.Load(args[0], vars, a.Config, a.Log)
	if err != nil {
		return err
	}
	if c.DryRun {
		return a.report(struct {
			Type  string       `json:"type"`
			File  string       `json:"file"`
			Tasks []*spec.Task `json:"tasks"`
		}{"plan", p.File, p.Tasks}, "%s", strings.TrimSuffix(view.Plan(p), "\n"))
	}
	ctx, stop := cli.Interruptible()
	r, err := engine.Open(p, a.Env, o)
	if err != nil {
		return err
	}
	switch {
	case c.Detach:
		a.letGo(r.Record.ID, r.Record)
		_, err := r.Execute(ctx, func(engine.Event) {})
		return err
	case a.json:
		result, err := r.Execute(ctx, func(e engine.Event) { stopIfUnheard(stop, a.print(e)) })
		return cmp.Or(err, a.print(result))
	case c.OutputOnly:
		result, err := r.Execute(ctx, func(engine.Event) {})
		return cmp.Or(err, a.printAnswer(result.Content))
	}

	lines := &view.Plain{Style: a.style, Brief: a.style.Terminal && a.Log.Plain && !c.Batch && os.Getenv("TERM") != "dumb"}
	var live view.Live
	var footer render.Footer
	if lines.Brief {
		live = view.Live{Run: r, Style: a.style, Started: time.Now()}
		footer = live.Draw
	}
	screen, write := a.stream(footer, stop)
	defer screen.Close()
	screen.Listen(live.Keys)
	result, err := r.Execute(ctx, func(e engine.Event) { write(lines.Event(e)) })
	if screen.Close(); lines.Brief && result.Content != "" {
		write("\n" + text.Safe(result.Content) + "\n\n")
	}
	write(view.Result(a.style, result))
	return cmp.Or(err, context.Cause(ctx))
}

func (c *runCommand) options(a *app) (o engine.Options, vars map[string]string, err error) {
	o = engine.Options{Model: c.Model, Effort: c.Effort, Fresh: c.Fresh, Jobs: c.Jobs, Limits: c.Limits, Detached: c.Detach}
	o.NoProjectSettings, o.KeepProcesses = c.NoProjectSettings, c.KeepProcesses
	if o.OnPermission, err = c.policy(a); err != nil {
		return o, nil, err
	}
	if err := config.Choose(&o.Effort, config.Efforts); err != nil {
		return o, nil, a.line.Usagef("--effort %v", err)
	}
	if c.Jobs < 1 {
		return o, nil, a.line.Usagef("--jobs must be at least 1")
	}
	vars = map[string]string{}
	for _, assignment := range c.Vars {
		key, value, assigned := strings.Cut(assignment, "=")
		if !assigned || key == "" || strings.ContainsFunc(key, func(r rune) bool { return r > 'z' || r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			return o, nil, a.line.Usagef("--var %q must be KEY=VALUE, with a KEY of letters, digits and _", assignment)
		}
		vars[key] = value
	}
	return o, vars, nil
}
