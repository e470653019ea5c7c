// Package sweep chooses sessions to delete, by name or by a filter, and deletes them.
package sweep

import (
	"context"
	"slices"
	"sync/atomic"

	"perclst/lib/fault"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/work"
)

// Selection is sessions that were not running when they were chosen.
type Selection struct {
	Records []*session.Record

	env         run.Env
	purge       bool            // remove them for good
	skipRunning bool            // one that has begun to run since is left, with a warning
	inTrash     map[string]bool // by id
}

// Named chooses the sessions that references name, and fails if any is unknown, running or not to be purged.
// With purge, a reference may also name a session in the trash.
func Named(ctx context.Context, env run.Env, references []string, purge bool) (*Selection, error) {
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
		if purge && !inTrash {
			if err := s.work().CheckPurge(ctx, record); err != nil {
				return nil, err
			}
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

// Matching chooses the sessions that match. It warns of those that it leaves out: running ones, and
// with purge those whose work is not merged.
func Matching(ctx context.Context, env run.Env, filter session.Filter, purge bool) (*Selection, error) {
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
		if purge {
			if err := s.work().CheckPurge(ctx, record); err != nil {
				env.Log.Warn("unmerged_work", "%v; not deleted", err)
				continue
			}
		}
		s.Records = append(s.Records, record)
	}
	return s, nil
}

func (s *Selection) work() work.Work { return work.Work{Store: s.env.Store, Log: s.env.Log} }

// Delete returns the sessions that it deleted, also when it could not delete them all. It counts its steps in done.
func (s *Selection) Delete(ctx context.Context, done *atomic.Int64) ([]*session.Record, error) {
	var deleted []*session.Record
	for _, record := range s.Records {
		if ctx.Err() != nil {
			return deleted, context.Cause(ctx)
		}
		err := s.deleteOne(ctx, record)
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

func (s *Selection) deleteOne(ctx context.Context, record *session.Record) error {
	if s.inTrash[record.ID] {
		return s.work().PurgeTrashed(record)
	}
	return s.work().Delete(ctx, record, s.purge)
}
