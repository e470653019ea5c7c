package run

import (
	"cmp"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
)

// Target is a session or a pipeline run, as another process sees it. Each has a lock that is held
// while it runs, and a log of its last run, so both are followed, waited for and stopped alike.
type Target struct {
	ID    string
	store *session.Store
}

// TargetOf returns the session or pipeline run with exactly this id.
func TargetOf(store *session.Store, id string) Target { return Target{ID: id, store: store} }

// Running reports whether a process is running it now.
func (t Target) Running() bool { return t.store.Holder(t.ID) != nil }

// HasOpenLog reports whether the log is of a run with no result yet. During a chat it is an earlier run's.
func (t Target) HasOpenLog() bool { return !disk.Exists(t.log().resultPath()) }

// ShortID is enough of the id to name it.
func (t Target) ShortID() string { return t.ID[:min(8, len(t.ID))] }

// Title is what messages call it.
func (t Target) Title() string { return cmp.Or(t.name(), t.ShortID()) }

// name is empty for a pipeline run and for an unnamed session.
func (t Target) name() string {
	record, err := t.store.Get(t.ID)
	if err != nil {
		return ""
	}
	return record.Name
}

func (t Target) log() *Log { return LogOf(t.store, t.ID) }

// Finder turns what a user typed into targets.
type Finder struct {
	Store    *session.Store
	Checkout string // where names are looked up first
	// Pipeline returns the id of a pipeline run, or fault.NotFound. The caller
	// supplies it, because pipelines are built on this package.
	Pipeline func(reference string) (id string, err error)
}

// Find prefers a session to a pipeline run.
func (f Finder) Find(reference string) (Target, error) {
	// A first run that failed at once leaves no session, but its id still leads to how it ended.
	if exact := TargetOf(f.Store, reference); session.ValidID(reference) && disk.Exists(exact.log().EventsPath()) {
		return exact, nil
	}
	record, sessionErr := f.Store.Resolve(reference, f.Checkout)
	if sessionErr == nil {
		return TargetOf(f.Store, record.ID), nil
	}
	if !fault.Is(sessionErr, fault.SessionNotFound) {
		return Target{}, sessionErr
	}
	id, err := f.Pipeline(reference)
	if fault.Is(err, fault.NotFound) {
		return Target{}, sessionErr // it suggests similar names
	}
	if err != nil {
		return Target{}, err
	}
	return TargetOf(f.Store, id), nil
}

// FindAll returns a target for each reference, or fails if any has none.
func (f Finder) FindAll(references []string) ([]Target, error) {
	var targets []Target
	for _, reference := range references {
		target, err := f.Find(reference)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}
