package main

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/bundle"
	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type importCommand struct {
	All    bool     `long:"all" description:"import every session that Claude Code has"`
	Name   string   `short:"n" long:"name" value-name:"NAME" description:"name the session"`
	Labels []string `short:"l" long:"label" value-name:"LABEL…" many:"trailing" description:"label what is imported"`
	Cwd    string   `long:"cwd" value-name:"DIR" description:"the directory that it will run in"`
	output
}

// imported is one session that an import dealt with.
type imported struct {
	SessionID string `json:"session_id"`
	sessionView
	Outcome string `json:"outcome"` // imported, updated or unchanged
}

func (c *importCommand) run(a *app, args []string) error {
	switch {
	case c.All == (len(args) == 1):
		return a.line.Usagef("give either one session or --all")
	case c.All && (c.Name != "" || c.Cwd != ""):
		return a.line.Usagef("--name and --cwd are for one session, not --all")
	case c.Cwd != "":
		dir, err := filepath.Abs(c.Cwd)
		if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
			return fault.Errorf(fault.InvalidInput, "--cwd %s is not a directory", c.Cwd)
		}
		c.Cwd = disk.Real(dir)
	}
	if c.All {
		return c.importAll(a)
	}
	if info, err := os.Stat(args[0]); args[0] == "-" || !session.ValidID(args[0]) || err == nil && !info.IsDir() || strings.Contains(args[0], ".") {
		return c.importBundle(a, args[0])
	}
	return c.importOne(a, args[0])
}

func (c *importCommand) importOne(a *app, id string) error {
	known, err := a.Store.ByAnyID()
	if err != nil {
		return err
	}
	var done imported
	if known[id] != nil {
		a.Store.Keep(known[id])
		done, err = c.amend(a, known[id], bundle.Unchanged)
	} else if path := transcript.Locate(id, cmp.Or(c.Cwd, a.Dir)); path != "" {
		done, err = c.adopt(a, path)
	} else {
		err = fault.Errorf(fault.TranscriptNotFound, "Claude Code has no session %s under %s", id, claude.ConfigDir())
	}
	if err != nil {
		return err
	}
	return a.report(done, "%s", done.ID)
}

// amend applies the flags to a session that is already there.
func (c *importCommand) amend(a *app, r *session.Record, outcome string) (_ imported, err error) {
	change := func(r *session.Record) {
		r.Name, r.Metadata.Labels = cmp.Or(c.Name, r.Name), text.Union(r.Metadata.Labels, c.Labels)
		if c.Cwd != "" {
			r.WorkingDir, r.Project = c.Cwd, git.Checkout(c.Cwd)
		}
	}
	changed := *r
	if change(&changed); !bytes.Equal(changed.Encode(), r.Encode()) {
		outcome = bundle.Updated
		r, err = a.Store.Update(r.ID, change)
	}
	if err != nil {
		return imported{}, err
	}
	return imported{r.ID, viewOf(r), outcome}, nil
}

func (c *importCommand) adopt(a *app, path string) (imported, error) {
	r, err := a.Store.Describe(path, c.Cwd)
	if err != nil {
		return imported{}, err
	}
	r.Name, r.Metadata.Labels = c.Name, text.Union(c.Labels)
	if err := a.Store.Create(r); err != nil {
		return imported{}, err
	}
	a.Store.Keep(r)
	return imported{r.ID, viewOf(r), bundle.Imported}, nil
}

func (c *importCommand) importAll(a *app) error {
	known, err := a.Store.ByAnyID()
	if err != nil {
		return err
	}
	deleted, err := a.Store.Trash().ByAnyID()
	if err != nil {
		return err
	}
	var paths []string
	for _, path := range transcript.All() {
		if id := filepath.Base(transcript.SideDir(path)); known[id] == nil && deleted[id] == nil && session.ValidID(id) {
			paths = append(paths, path)
		}
	}
	var all []imported
	done, stop := a.progress("importing", int64(len(paths)))
	for _, path := range paths {
		one, failure := c.adopt(a, path)
		switch done.Add(1); {
		case failure == nil:
			all = append(all, one)
		case !fault.Is(failure, fault.TranscriptNotFound) && !fault.Is(failure, fault.Conflict): // empty, or in two folders
			a.Log.Warn("not_imported", "%v", failure)
			err = cmp.Or(err, failure)
		}
	}
	stop()
	return cmp.Or(a.printImported(all), err)
}

func (a *app) printImported(all []imported) error {
	if all == nil && a.Log.Plain {
		a.Log.Notice("nothing_new", "There is nothing new to import.")
	}
	return table(a, all, []string{"ID", "OUTCOME", "DIRECTORY"}, func(one imported) []string { return []string{one.ID, one.Outcome, one.WorkingDir} })
}
