package main

import (
	"cmp"
	"os"
	"path/filepath"

	"perclst/lib/bundle"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/jsonline"
	"perclst/lib/session"
	"perclst/lib/text"
)

// importBundle goes on past a session that cannot be taken, and then fails.
func (c *importCommand) importBundle(a *app, path string) error {
	input := os.Stdin
	if path != "-" {
		var err error
		if input, err = os.Open(path); err != nil {
			return fault.Errorf(fault.NotFound, "%v", err)
		}
		defer input.Close()
	}
	_, stop := a.progress("unpacking", 0)
	b, err := bundle.Unpack(input, a.Store.Home)
	if stop(); err != nil {
		return err
	}
	defer b.Close()
	if c.Name != "" && len(b.Records) != 1 {
		return a.line.Usagef("--name is for one session, and this bundle has %d", len(b.Records))
	}
	known, err := a.Store.ByAnyID()
	if err != nil {
		return err
	}
	var all []imported
	for _, r := range b.Records {
		one, failure := c.add(a, b, r, cmp.Or(known[r.ID], known[r.ClaudeSessionID]))
		switch {
		case failure == nil:
			all = append(all, one)
		case err == nil:
			err = failure
		default:
			a.Log.Warn("not_imported", "%v", failure)
		}
	}
	if !a.json {
		return cmp.Or(err, a.printImported(all))
	}
	var first imported
	if all != nil {
		first = all[0]
	} else if err != nil {
		return err
	}
	return cmp.Or(err, a.print(struct {
		imported
		Sessions []imported `json:"sessions"`
	}{first, jsonline.List(all)}))
}

func (c *importCommand) add(a *app, b *bundle.Bundle, r, known *session.Record) (imported, error) {
	if known == nil {
		if err := c.place(a, r); err != nil {
			return imported{}, err
		}
	}
	outcome, err := b.Add(a.Store, r, known)
	if err == nil && known != nil {
		if r, err = a.Store.Get(known.ID); err == nil {
			return c.amend(a, r, outcome)
		}
	}
	if err != nil {
		return imported{}, err
	}
	return imported{r.ID, viewOf(r), outcome}, nil
}

// place finds a directory and a free name for a session that is new here.
func (c *importCommand) place(a *app, r *session.Record) error {
	if info, err := os.Stat(r.WorkingDir); c.Cwd == "" && (err != nil || !info.IsDir() || !filepath.IsAbs(r.WorkingDir)) {
		a.Log.Notice("moved", "%s does not exist here, so session %s will run in %s; --cwd changes that", r.WorkingDir, r.Title(), a.Dir)
		r.WorkingDir = a.Dir
	}
	r.WorkingDir = cmp.Or(c.Cwd, disk.Real(r.WorkingDir))
	r.Project, r.Metadata.Labels = git.Checkout(r.WorkingDir), text.Union(r.Metadata.Labels, c.Labels)
	if c.Name != "" || r.Name == "" {
		r.Name = c.Name
		return nil
	}
	owner, err := a.Store.Named(r.Name, r.Project)
	if owner != nil {
		a.Log.Warn("name_taken", "this project already has a session named %q, so %s comes in without a name", r.Name, r.ShortID())
		r.Name = ""
	}
	return err
}
