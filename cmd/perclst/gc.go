package main

import (
	"cmp"
	"errors"
	"time"

	"perclst/lib/content"
	"perclst/lib/pipeline/engine"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

type gcCommand struct {
	OlderThan string `long:"older-than" value-name:"AGE" default:"30d" description:"purge what is older than this (default 30d)"`
	output
}

func (c *gcCommand) run(a *app, _ []string) error {
	age, err := parseAge(a, c.OlderThan)
	if err != nil {
		return err
	}
	purged, freed, err := a.Store.Collect(age)
	runs, runsErr := engine.Collect(a.Store, age, a.Log)
	snapshots, snapshotsErr := collectSnapshots(a, age)
	freed += runs + snapshots
	return cmp.Or(err, runsErr, snapshotsErr, a.report(struct {
		Sessions int   `json:"sessions_purged"`
		Freed    int64 `json:"freed_bytes"`
	}{purged, freed}, "Purged %s and freed %s", text.Count(purged, "session"), text.Bytes(freed)))
}

func collectSnapshots(a *app, age time.Duration) (int64, error) {
	var living, running []string
	for _, store := range []*session.Store{a.Store, a.Store.Trash()} {
		records, err := store.Select(nil)
		if err != nil {
			return 0, err
		}
		for _, r := range records {
			if living = append(living, r.Family()); r.Running() {
				running = append(running, r.Family())
			}
		}
	}
	turns, turnsErr := snapshot.Collect(a.Store.Home, a.Store.Dir, living, running, age)
	undos, undosErr := workspace.RemoveOldUndos(a.Store.Home, age)
	objects, objectsErr := content.Collect(a.Store.Home)
	return turns + undos + objects, errors.Join(turnsErr, undosErr, objectsErr)
}
