// Package gc removes from perclst's home what is known to be unused or too old.
package gc

import (
	"context"
	"errors"
	"io"
	"time"

	"perclst/lib/content"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/parked"
	"perclst/lib/pipeline/engine"
	"perclst/lib/sandbox"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/work"
	"perclst/lib/workspace"
)

// Collected is what Collect removed.
type Collected struct {
	Sessions int   `json:"sessions_purged"`
	Freed    int64 `json:"freed_bytes"`
}

// Collect removes the deleted sessions, worktrees, pipeline runs, snapshots and undos that are older than age.
// It goes on after one kind fails, since space may be what is lacking, so its result holds with an error too.
func Collect(store *session.Store, age time.Duration, log *fault.Log) (Collected, error) {
	parked.Desk{Home: store.Home}.RemoveAbandoned()
	// Worktrees come first, since nothing says whose they were once their sessions are purged.
	worktrees, worktreesErr := work.Work{Store: store, Log: log}.Collect(context.Background(), age)
	purged, sessions, sessionsErr := store.Collect(age)
	runs, runsErr := engine.Collect(store, age, log)
	snapshots, snapshotsErr := collectSnapshots(store, age)
	undos, undosErr := workspace.RemoveOldUndos(store.Home, age)
	caches, cachesErr := sandbox.RemoveUnused(store.Home, age)
	objects, objectsErr := content.Collect(store.Home) // last, since the others hold content
	collected := Collected{Sessions: purged, Freed: worktrees + sessions + runs + snapshots + undos + caches + objects}
	return collected, errors.Join(worktreesErr, sessionsErr, runsErr, snapshotsErr, undosErr, cachesErr, objectsErr)
}

func collectSnapshots(store *session.Store, age time.Duration) (int64, error) {
	var living, running []string
	for _, place := range []*session.Store{store, store.Trash()} {
		records, err := place.Select(nil)
		if err != nil {
			return 0, err
		}
		for _, record := range records {
			living = append(living, record.Family())
			if record.Running() {
				running = append(running, record.Family())
			}
		}
	}
	for _, run := range engine.Runs(store, "", &fault.Log{Out: io.Discard}) { // engine.Collect has warned
		living = append(living, run.ID)
		if run.Status == event.Active {
			running = append(running, run.ID)
		}
	}
	return snapshot.Collect(store.Home, store.Dir, living, running, age)
}
