package main

import (
	"strings"

	"perclst/lib/cli"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/work"
	"perclst/lib/workspace"
)

type mergeCommand struct {
	DryRun bool `long:"dry-run" description:"list the files and change nothing"`
	Update bool `long:"update" description:"instead, bring your files into the worktree, with conflict markers"`
	Force  bool `long:"force" description:"let the work take out changes that you have not committed"`
	output
}

func (a *app) work() work.Work { return work.Work{Store: a.Store, Log: a.Log} }

func (c *mergeCommand) run(a *app, args []string) error {
	if c.Update && len(args) > 1 {
		return a.line.Usagef("--update takes one session")
	}
	records, err := a.sessions(args)
	if err != nil {
		return err
	}
	if c.Update {
		return c.update(a, records[0])
	}
	ctx, _ := cli.Interruptible() // Ctrl-C must reach git, and must not stop a write halfway
	_, stopProgress := a.progress("merging", 0)
	merged, err := a.work().Merge(ctx, records, work.MergeOptions{DryRun: c.DryRun, Force: c.Force})
	stopProgress()
	switch {
	case err != nil:
		return err
	case a.json:
		return a.print(merged)
	case c.DryRun:
		return printFiles(a, merged.Files)
	case merged.UndoCommand == "":
		return a.report(merged, "Merged. No file had to change in %s.", merged.Checkout)
	}
	files := text.Count(len(merged.Files), "file")
	return a.report(merged, "Merged %s into %s. To undo: %s", files, merged.Checkout, merged.UndoCommand)
}

func (c *mergeCommand) update(a *app, record *session.Record) error {
	ctx, _ := cli.Interruptible()
	_, stopProgress := a.progress("updating", 0)
	updated, err := a.work().Update(ctx, record, c.DryRun)
	stopProgress()
	switch {
	case err != nil:
		return err
	case a.json:
		return a.print(updated)
	case c.DryRun:
		return printFiles(a, updated.Files)
	}
	files := text.Count(len(updated.Files), "file")
	if len(updated.Conflicts) == 0 {
		return a.report(updated, "Updated %s in the worktree of %s, with no conflict.", files, record.Title())
	}
	const format = "Updated %s in the worktree of %s. These have conflict markers:\n  %s\n" +
		"To have them settled: perclst resume %s \"Settle the conflict markers\""
	marked := strings.Join(updated.Conflicts, "\n  ")
	return a.report(updated, format, files, record.Title(), marked, text.ShellWords([]string{record.Title()}))
}

func printFiles(a *app, files []workspace.File) error {
	return table(a, files, []string{"FILE", "WOULD BE"}, func(file workspace.File) []string {
		return []string{file.Path, file.Status}
	})
}
