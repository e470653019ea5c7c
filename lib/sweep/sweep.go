// Package sweep chooses sessions to delete, by name or by a filter, and deletes them.
package sweep

import (
	"slices"
	"sync/atomic"

	"perclst/lib/fault"
	"perclst/lib/run"
	"perclst/lib/session"
)

// Selection is sessions that were not running when they were chosen.
type Selection struct {
	Records []*session.Record

	env         run.Env
	purge       bool            // remove them for good
	skipRunning bool            // one that has begun to run since is left, with a warning
	inTrash     map[string]bool // by id
}

// Named chooses the sessions that references name, and fails if any is unknown or running.
// With purge, a reference may also name a session in the trash.
func Named(env run.Env, references []string, purge bool) (*Selection, error) {
	s := &Selection{env: env, purge: purge, inTrash: map[string]bool{}}
	for _, reference := range references {
		record, inTrash, err := s.find(reference)
		if err != nil {
			return nil, err
		}
		if holder := env.Store.Holder(record.ID); holder != nil {
			return nil, session.Busy(record, holder)
		}
		if slices.ContainsFunc(s.Records, func(other *session.Record) bool { return other.ID == record.ID }) {
			continue
		}
		s.Records = append(s.Records, record)
		s.inTrash[record.ID] = inTrash
	}
	return s, nil
}

func (s *Selection) find(reference string) (record *session.Record, inTrash bool, err error) {
	record, err = s.env.Store.Deletable(reference, s.env.Config.Checkout)
	if !s.purge || !fault.Is(err, fault.SessionNotFound) {
		return record, false, err
	}
	trashed, trashErr := s.env.Store.Trash().Deletable(reference, s.env.Config.Checkout)
	if trashErr != nil {
		return nil, false, err
	}
	return trashed, true, nil
}

// Matching chooses the sessions that match. It leaves out those that are running, with a warning.
func Matching(env run.Env, filter session.Filter, purge bool) (*Selection, error) {
	matches, err := env.Store.Select(filter.Matches)
	if err != nil {
		return nil, err
	}
	s := &Selection{env: env, purge: purge, skipRunning: true}
	for _, record := range matches {
		if record.Running() {
			env.Log.Warn("session_busy", "session %q is running; not deleted", record.Title())
			continue
		}
		s.Records = append(s.Records, record)
	}
	return s, nil
}

// Delete returns the sessions that it deleted, also when it could not delete them all. It counts its steps in done.
func (s *Selection) Delete(done *atomic.Int64) ([]*session.Record, error) {
	var deleted []*session.Record
	for _, record := range s.Records {
		err := s.deleteOne(record)
		done.Add(1)
		switch {
		case err == nil:
			deleted = append(deleted, record)
		case s.skipRunning && fault.Is(err, fault.SessionBusy):
			s.env.Log.Warn("session_busy", "%v; not deleted", err)
		case fault.Is(err, fault.SessionNotFound): // another process was first
		default:
			return deleted, err
		}
	}
	return deleted, nil
}

func (s *Selection) deleteOne(record *session.Record) error {
	if s.inTrash[record.ID] {
		return s.env.Store.Purge(record.ID)
	}
	return s.env.Store.Delete(record, s.purge)
}
