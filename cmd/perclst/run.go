package main

import (
	"context"
	"os"
	"time"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/spec"
	"perclst/lib/pipeline/view"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/text"
	"perclst/lib/tty"
)

//nolint:lll // a struct tag cannot be wrapped
type runCommand struct {
	modelFlags
	policyFlags
	Vars       []string `long:"var" value-name:"KEY=VALUE" description:"set a variable; may be repeated"`
	Jobs       int      `short:"j" long:"jobs" value-name:"N" base:"10" default:"8" description:"run at most N tasks at once (default 8)"`
	DryRun     bool     `long:"dry-run" description:"check the file and print the plan"`
	Fresh      bool     `long:"fresh" description:"start over, even if the last run did not finish"`
	From       string   `long:"from" value-name:"TASK" description:"continue the unfinished run at this task, by name or number"`
	Batch      bool     `long:"batch" description:"print plain lines, not the live view"`
	OutputOnly bool     `long:"output-only" description:"print the last agent's answer and nothing else"`
	scopeFlags
	sandboxFlags
	config.Limits
	detachFlag
	output
}

func (c *runCommand) run(a *app, args []string) error {
	options, err := c.options(a)
	if err != nil {
		return err
	}
	vars, err := spec.ParseVars(c.Vars)
	if err != nil {
		return a.line.Usagef("--var %v", err)
	}
	pipeline, err := spec.Load(args[0], vars, a.Config, a.Log)
	if err != nil {
		return err
	}
	if c.DryRun {
		return a.report(pipeline.Plan(), "%s", view.Plan(pipeline))
	}
	ctx, stop := cli.Interruptible()
	runner, err := engine.Open(pipeline, a.Env, options)
	if err != nil {
		return err
	}

	var result *engine.Result
	var runErr, printErr error
	switch {
	case c.Detach:
		record := runner.Record()
		a.letGo(record.ID, record)
		_, runErr = runner.Execute(ctx, func(engine.Event) {})
	case a.json:
		result, runErr = runner.Execute(ctx, func(e engine.Event) { stopIfUnheard(stop, a.print(e)) })
		printErr = a.print(result)
	case c.OutputOnly:
		result, runErr = runner.Execute(ctx, func(engine.Event) {})
		printErr = a.printAnswer(result.Content)
	default:
		runErr = c.watch(ctx, stop, a, runner)
		printErr = context.Cause(ctx) // a line that cannot be written ends ctx
	}
	if runErr != nil {
		return runErr
	}
	return printErr
}

// watch shows a run to a person: as plain lines, and on a terminal with the live view below them.
func (c *runCommand) watch(ctx context.Context, stop context.CancelCauseFunc, a *app, runner *engine.Runner) error {
	isLive := a.style.Terminal && a.Log.Plain && !c.Batch && os.Getenv("TERM") != "dumb"
	lines := &view.Plain{Style: a.style, Brief: isLive}
	live := &view.Live{Runner: runner, Style: a.style, Started: time.Now()}
	var footer render.Footer
	if isLive {
		footer = live.Draw
		dropBackdrop := tty.KeepBackdrop(live.Backdrop)
		defer dropBackdrop()
	}
	screen, write := a.stream(footer, stop)
	defer screen.Close()
	screen.Listen(live.Keys)
	result, err := runner.Execute(ctx, func(e engine.Event) { write(lines.Event(e)) })
	screen.Close()
	if isLive && result.Content != "" {
		write("\n" + text.Safe(result.Content) + "\n\n")
	}
	write(view.Result(a.style, result))
	return err
}

func (c *runCommand) options(a *app) (engine.Options, error) {
	onPermission, err := c.policy(a)
	if err != nil {
		return engine.Options{}, err
	}
	if err := config.Choose(&c.Effort, config.Efforts); err != nil {
		return engine.Options{}, a.line.Usagef("--effort %v", err)
	}
	if c.Jobs < 1 {
		return engine.Options{}, a.line.Usagef("--jobs must be at least 1")
	}
	if c.Fresh && c.From != "" {
		return engine.Options{}, a.line.Usagef("--from continues a run, and --fresh starts a new one")
	}
	asked, err := c.confine(a, run.Options{})
	if err != nil {
		return engine.Options{}, err
	}
	return engine.Options{
		Sandbox:           engine.Confinement{Enabled: asked.Sandboxed, Grants: asked.Grants},
		Model:             c.Model,
		Effort:            c.Effort,
		OnPermission:      onPermission,
		Limits:            c.Limits,
		Detached:          c.Detach,
		Fresh:             c.Fresh,
		From:              c.From,
		Jobs:              c.Jobs,
		NoProjectSettings: c.NoProjectSettings,
		KeepProcesses:     c.KeepProcesses,
		NewNarrator:       view.NewNarrator,
	}, nil
}
