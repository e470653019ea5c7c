package main

import (
	"path/filepath"

	"perclst/lib/adopt"
	"perclst/lib/bundle"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
)

type importCommand struct {
	All    bool     `long:"all" description:"import every session that Claude Code has"`
	Name   string   `short:"n" long:"name" value-name:"NAME" description:"name the session"`
	Labels []string `short:"l" long:"label" value-name:"LABEL…" many:"trailing" description:"label what is imported"`
	Cwd    string   `long:"cwd" value-name:"DIR" description:"the directory that it will run in"`
	output
}

// importedView is one session that an import dealt with.
type importedView struct {
	SessionID string `json:"session_id"`
	sessionView
	Outcome bundle.Outcome `json:"outcome"`
}

// bundleView has the first session at its top, because most bundles hold one.
type bundleView struct {
	importedView
	Sessions []importedView `json:"sessions"`
}

func importedViews(results ...adopt.Result) []importedView {
	var views []importedView
	for _, result := range results {
		views = append(views, importedView{result.Record.ID, viewOf(result.Record), result.Outcome})
	}
	return views
}

func (c *importCommand) run(a *app, args []string) error {
	switch {
	case c.All == (len(args) == 1):
		return a.line.Usagef("give either one session or --all")
	case c.All && (c.Name != "" || c.Cwd != ""):
		return a.line.Usagef("--name and --cwd are for one session, not --all")
	}
	importer := &adopt.Importer{
		Store: a.Store, Log: a.Log, Progress: a.progress, Dir: a.Dir, Name: c.Name, Labels: c.Labels,
	}
	if c.Cwd != "" {
		dir, err := filepath.Abs(c.Cwd)
		if err != nil || !disk.IsDir(dir) {
			return fault.Errorf(fault.InvalidInput, "--cwd %s is not a directory", c.Cwd)
		}
		importer.Cwd = disk.Real(dir)
	}
	switch {
	case c.All:
		return importAll(a, importer)
	case adopt.IsBundle(args[0]):
		return importBundle(a, importer, args[0])
	}
	result, err := importer.One(args[0])
	if err != nil {
		return err
	}
	return a.report(importedViews(result)[0], "%s", result.Record.ID)
}

// importAll prints what came in, even if some sessions did not.
func importAll(a *app, importer *adopt.Importer) error {
	results, failure := importer.All()
	if failure != nil && results == nil {
		return failure
	}
	if err := printImported(a, importedViews(results...)); err != nil {
		return err
	}
	return failure
}

// importBundle prints what came in, even if some sessions did not.
func importBundle(a *app, importer *adopt.Importer, path string) error {
	b, err := importer.Unpack(path)
	if err != nil {
		return err
	}
	defer b.Close()
	if importer.Name != "" && len(b.Records) != 1 {
		return a.line.Usagef("--name is for one session, and this bundle has %d", len(b.Records))
	}
	results, failure := importer.Bundle(b)
	if failure != nil && results == nil {
		return failure
	}
	if err := printBundle(a, importedViews(results...)); err != nil {
		return err
	}
	return failure
}

func printBundle(a *app, views []importedView) error {
	if !a.json {
		return printImported(a, views)
	}
	view := bundleView{Sessions: jsonline.List(views)}
	if len(views) > 0 {
		view.importedView = views[0]
	}
	return a.print(view)
}

func printImported(a *app, views []importedView) error {
	if views == nil && a.Log.Plain {
		a.Log.Notice("nothing_new", "There is nothing new to import.")
	}
	return table(a, views, []string{"ID", "OUTCOME", "DIRECTORY"}, func(view importedView) []string {
		return []string{view.ID, string(view.Outcome), view.WorkingDir}
	})
}
