package main

import (
	"cmp"
	"slices"

	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/text"
)

type purgeFlag struct {
	Purge bool `long:"purge" description:"remove for good, skipping the trash"`

	trashed map[string]bool // those to purge that are in the trash already
}

type deleteCommand struct {
	purgeFlag
	output
}

// run checks every argument before it deletes any.
func (c *deleteCommand) run(a *app, args []string) error {
	c.trashed = map[string]bool{}
	var records []*session.Record
	for _, reference := range args {
		r, err := a.Store.Deletable(reference, a.Config.Checkout)
		if c.Purge && fault.Is(err, fault.SessionNotFound) {
			if trashed, trashErr := a.Store.Trash().Deletable(reference, a.Config.Checkout); trashErr == nil {
				r, err, c.trashed[trashed.ID] = trashed, nil, true
			}
		}
		if err != nil {
			return err
		}
		if holder := a.Store.Holder(r.ID); holder != nil {
			return session.Busy(r, holder)
		}
		if !slices.ContainsFunc(records, func(other *session.Record) bool { return other.ID == r.ID }) {
			records = append(records, r)
		}
	}
	return c.delete(a, records, false)
}

// delete prints the sessions that it deleted, also when it could not delete them all.
func (f purgeFlag) delete(a *app, records []*session.Record, skipRunning bool) (failure error) {
	var deleted []*session.Record
	done, stop := a.progress("deleting", int64(len(records)))
	for _, r := range records {
		var err error
		if f.trashed[r.ID] {
			err = a.Store.Purge(r.ID)
		} else {
			err = a.Store.Delete(r, f.Purge)
		}
		if done.Add(1); err == nil {
			deleted = append(deleted, r)
		} else if skipRunning && fault.Is(err, fault.SessionBusy) {
			a.Log.Warn("session_busy", "%v; not deleted", err)
		} else if !fault.Is(err, fault.SessionNotFound) {
			failure = err
			break
		}
	}
	stop()
	err := a.printSessions(deleted)
	if a.Log.Plain && f.Purge {
		a.Log.Notice("deleted", "Removed %s for good.", text.Count(len(deleted), "session"))
	} else if a.Log.Plain {
		a.Log.Notice("deleted", "Moved %s to the trash; see: perclst restore", text.Count(len(deleted), "session"))
	}
	return cmp.Or(failure, err)
}
