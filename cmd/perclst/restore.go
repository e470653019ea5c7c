package main

import (
	"cmp"
	"slices"
	"time"

	"perclst/lib/cli"
	"perclst/lib/history"
	"perclst/lib/render"
)

type restoreCommand struct {
	Name  string `short:"n" long:"name" value-name:"NAME" description:"restore it under this name"`
	Files string `long:"files" value-name:"ID" description:"instead, undo what a merge or a rewind did to the files"`
	undoFlags
	output
}

type deletedView struct {
	sessionView
	DeletedAt time.Time `json:"deleted_at"`
}

func (c *restoreCommand) run(a *app, args []string) error {
	switch {
	case c.Files == "" && (c.DryRun || c.Force), c.Files != "" && len(args) > 0:
		return a.line.Usagef("--files takes no session, and --dry-run and --force go with it")
	case c.Files != "" && c.Name != "":
		return a.line.Usagef("--name goes with a session, and not with --files")
	case c.Files != "":
		return c.restoreFiles(a)
	case len(args) == 0:
		return c.list(a)
	}
	ctx, _ := cli.Interruptible() // Ctrl-C must reach git
	_, stopProgress := a.progress("restoring", 0)
	record, err := a.work().Restore(ctx, args[0], a.Config.Checkout, c.Name)
	stopProgress()
	if err != nil {
		return err
	}
	return a.report(viewOf(record), "Restored %s", record.Title())
}

func (c *restoreCommand) list(a *app) error {
	records, err := a.Store.Trash().Select(nil)
	if err != nil {
		return err
	}
	if err := a.history().WarnOfInterruptedWrites(); err != nil {
		return err
	}
	var views []deletedView
	for _, r := range records {
		views = append(views, deletedView{viewOf(r), a.Store.DeletedAt(r.ID)})
	}
	if views == nil && a.Log.Plain {
		a.Log.Notice("no_sessions", "The trash is empty.")
	}
	slices.SortStableFunc(views, func(x, y deletedView) int { return y.DeletedAt.Compare(x.DeletedAt) })
	return table(a, views, []string{"ID", "NAME", "DELETED", "WORKSPACE"}, func(v deletedView) []string {
		return []string{v.ID[:min(8, len(v.ID))], *cmp.Or(v.Name, new("-")), render.Clock(v.DeletedAt), v.Workspace}
	})
}

func (c *restoreCommand) restoreFiles(a *app) error {
	ctx, _ := cli.Interruptible() // Ctrl-C must reach git, and must not stop a write halfway
	undone, err := a.history().RestoreFiles(ctx, c.Files, history.UndoOptions(c.undoFlags))
	switch {
	case err != nil:
		return err
	case c.DryRun:
		return a.printUndoPlan(undone)
	case a.json:
		return a.print(undone)
	}
	return nil
}
