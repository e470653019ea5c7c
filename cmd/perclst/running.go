package main

import (
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/pipeline/engine"
	"perclst/lib/run"
	"perclst/lib/session"
)

const pollTime = 50 * time.Millisecond

// runOf resolves a session or a pipeline run to its id.
func (a *app) runOf(reference string) (id string, err error) {
	// A first run that failed at once leaves no session, but its id still leads to how it ended.
	if session.ValidID(reference) && disk.Exists(run.LogOf(a.Store, reference).EventsPath()) {
		return reference, nil
	}
	record, err := a.session(reference)
	if err == nil {
		return record.ID, nil
	}
	if r, runErr := engine.Find(a.Store, reference, a.Log); fault.Is(err, fault.SessionNotFound) && !fault.Is(runErr, fault.NotFound) {
		if runErr != nil {
			return "", runErr
		}
		return r.ID, nil
	}
	return "", err
}

func (a *app) runsOf(references []string) (ids []string, err error) {
	for _, reference := range references {
		id, err := a.runOf(reference)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}
