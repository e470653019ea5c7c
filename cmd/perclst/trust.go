package main

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/proc"
	"perclst/lib/tty"
)

// askHere asks on the terminal before a run has begun. A signal withdraws the question.
func askHere(ctx context.Context, question event.Question, log *fault.Log) (event.Decision, error) {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	return tty.Ask(ctx, question, log)
}

type trustCommand struct {
	Remove bool `long:"remove" description:"stop trusting it"`
	output
}

func (c *trustCommand) run(a *app, args []string) error {
	if proc.InsideRun() {
		return fault.Errorf(fault.PermissionRequired, "trust cannot be changed from inside a perclst run").
			WithHint("run this from your own terminal")
	}
	project, err := c.project(a, args)
	if err != nil {
		return err
	}
	changed, err := config.SetTrust(project, !c.Remove)
	if err != nil {
		return err
	}
	if c.Remove && claude.Trusts(project) {
		a.Log.Warn("trusted_by_claude", "Claude Code itself trusts %s, so its Claude settings still apply; "+
			"pass --no-project-settings to run without them", project)
	}

	sentence := "%s is trusted."
	if c.Remove {
		sentence = "%s is not in trusted_projects now."
	}
	root := git.MainCheckout(project)
	return a.report(struct {
		Project string `json:"project"`
		Trusted bool   `json:"trusted"`
		Changed bool   `json:"changed"`
	}{root, !c.Remove, changed}, sentence, root)
}

func (c *trustCommand) project(a *app, args []string) (string, error) {
	dir := "."
	if len(args) > 0 {
		dir = args[0]
	}
	if dir == "" { // an unset variable must not trust the current folder
		return "", a.line.Usagef("DIR is empty")
	}
	if !filepath.IsAbs(dir) {
		here, err := config.WorkingDir()
		if err != nil {
			return "", err
		}
		dir = filepath.Join(here, dir)
	}
	dir = disk.Real(dir)
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return git.Checkout(dir), nil
	}
	if c.Remove { // a project that is gone can still be listed
		return dir, nil
	}
	return "", fault.Errorf(fault.NotFound, "there is no folder %s", dir)
}
