package main

import (
	"perclst/lib/history"
	"perclst/lib/workspace"
)

// undoFlags are those of the commands that put files back.
type undoFlags struct {
	DryRun bool `long:"dry-run" description:"with --files, list them and change nothing"`
	Force  bool `long:"force" description:"with --files, also overwrite what someone else has changed"`
}

func (a *app) history() history.History { return history.History{Store: a.Store, Log: a.Log} }

// printUndoPlan prints what a dry run would put back.
func (a *app) printUndoPlan(plan *history.Undone) error {
	if a.json {
		return a.print(plan)
	}
	return table(a, plan.Files, []string{"FILE", "WAS", ""}, func(file workspace.File) []string {
		if file.Conflict {
			return []string{file.Path, file.Status, "changed since"}
		}
		return []string{file.Path, file.Status, ""}
	})
}
