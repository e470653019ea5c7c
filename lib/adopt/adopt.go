// Package adopt brings sessions into the store: Claude Code's own, and those of a bundle.
package adopt

import (
	"bytes"
	"cmp"
	"sync/atomic"

	"perclst/lib/bundle"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/text"
)

// Importer is one import, and what the user asked of it.
type Importer struct {
	Store *session.Store
	Log   *fault.Log
	// Progress shows that some work is under way until stop is called. total is 0 if it is not known.
	Progress func(what string, total int64) (done *atomic.Int64, stop func())
	// Dir is the user's current directory.
	Dir string

	Name   string
	Labels []string
	// Cwd is the directory that the sessions will run in, or "" for their own.
	Cwd string
}

// Result is what became of one session.
type Result struct {
	Record  *session.Record
	Outcome bundle.Outcome
}

// apply gives a record the name, labels and directory that the user asked for.
func (i *Importer) apply(r *session.Record) {
	r.Name = cmp.Or(i.Name, r.Name)
	r.Metadata.Labels = text.Union(r.Metadata.Labels, i.Labels)
	if i.Cwd != "" {
		r.MoveTo(i.Cwd)
	}
}

// amend applies the user's wishes to a session that is already stored.
func (i *Importer) amend(id string, outcome bundle.Outcome) (Result, error) {
	r, err := i.Store.Get(id)
	if err != nil {
		return Result{}, err
	}
	changed := *r
	i.apply(&changed)
	if bytes.Equal(changed.Encode(), r.Encode()) {
		return Result{r, outcome}, nil
	}
	r, err = i.Store.Update(id, i.apply)
	if err != nil {
		return Result{}, err
	}
	return Result{r, bundle.Updated}, nil
}
