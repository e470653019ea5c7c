package session

import (
	"os"
	"path/filepath"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/transcript"
)

// Trash is the store of deleted records. Only the record moves there, in one
// step; the session's other files stay where they are until it is purged.
func (s *Store) Trash() *Store {
	return &Store{Home: s.Home, Dir: s.Home.Trash(), Logs: s.Logs, log: s.log}
}

// DeletedAt returns when a record in the trash was put there.
func (s *Store) DeletedAt(id string) time.Time {
	info, err := os.Stat(s.Trash().path(id))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime().UTC()
}

// Deletable resolves a reference for deleting. It refuses a name that one workspace
// holds twice, and it takes the id of a corrupt record.
func (s *Store) Deletable(reference, checkout string) (*Record, error) {
	found, err := s.Candidates(reference, checkout)
	switch {
	case err != nil && ValidID(reference) && disk.Exists(s.path(reference)):
		return &Record{ID: reference, ClaudeSessionID: reference}, nil
	case err != nil:
		return nil, err
	case found[0].Name != reference && found[0].ID != reference && len(reference) < 6:
		// A mistyped name such as "db" may start an id.
		return nil, notFound(reference).WithHint("to delete by id, give at least 6 characters of it")
	case len(found) > 1:
		return nil, ambiguous(reference, found)
	}
	return found[0], nil
}

// Delete moves a session to the trash, or with purge removes it for good. Claude Code's own files stay.
func (s *Store) Delete(r *Record, purge bool) error {
	claim, err := s.Claim(r)
	if err != nil {
		return err
	}
	defer claim.Release()
	return s.DeleteClaimed(r, purge)
}

// DeleteClaimed is Delete for a caller that holds the session's Claim.
func (s *Store) DeleteClaimed(r *Record, purge bool) error {
	if !purge {
		s.Keep(r) // a session from an older store may not have been kept yet
	}
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	deleted := time.Now()
	if purge {
		deleted = time.Unix(0, 0) // if this is cut short, gc finishes it
	}
	if !disk.Exists(s.path(r.ID)) {
		return notFound(r.ID)
	}
	_ = os.Chtimes(s.path(r.ID), deleted, deleted) // a record that is a broken link must be deletable too
	if err := disk.Move(s.path(r.ID), s.Trash().path(r.ID)); err != nil {
		return err
	}
	if !purge {
		return nil
	}
	_, err = s.purge(r.ID)
	return err
}

// Purge removes for good a session that is in the trash.
func (s *Store) Purge(id string) error {
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	_, err = s.purge(id)
	return err
}

// purge removes a record from the trash, and its files unless the session has been imported again.
func (s *Store) purge(id string) (freed int64, err error) {
	trash := s.Trash()
	var paths []string
	if !disk.Exists(s.path(id)) {
		paths = []string{s.keptDir(id), s.RunDir(id), s.ClaimPath(id), filepath.Join(s.Home.Running(), id)}
		if r, _, err := trash.read(id); err == nil {
			paths = append(paths, s.Home.SkillLedger(r.ClaudeSessionID))
		}
	}
	if _, err := os.Stat(trash.path(id)); err == nil { // from here on it cannot be restored by halves
		if err := os.Rename(trash.path(id), trash.path(id)+purging); err != nil {
			return 0, err
		}
	}
	return disk.Remove(append(paths, trash.path(id), trash.path(id)+purging)...)
}

// purging ends the name of a record whose files are being removed.
const purging = ".purging"

// RunDir holds the log of a session's last run.
func (s *Store) RunDir(id string) string { return filepath.Join(s.Logs, id) }

// EventLog is the file in RunDir that holds the run's events.
func (s *Store) EventLog(id string) string { return filepath.Join(s.RunDir(id), "events.jsonl") }

// Restore brings a session back from the trash, under another name if one is given.
func (s *Store) Restore(r *Record, name string) (*Record, error) {
	lock, err := s.lock()
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	trash := s.Trash()
	if disk.Exists(s.path(r.ID)) {
		return nil, fault.Errorf(fault.Conflict, "session %s has been imported again since it was deleted", r.ShortID())
	}
	restored := *r
	var nameScope scope = inWorkspace
	if name != "" && name != r.Name {
		restored.Name = name
		nameScope = inProject
	}
	if err := s.checkName(&restored, nameScope); err != nil {
		return nil, fault.AsError(err).WithHint("restore it under another name, with --name")
	}
	if restored.Name != r.Name {
		rename := func(r *Record) error {
			r.Name = name
			return nil
		}
		if _, err := trash.rewrite(r.ID, rename); err != nil {
			return nil, err
		}
	}
	if err := disk.Move(trash.path(r.ID), s.path(r.ID)); err != nil {
		return nil, err
	}
	return &restored, nil
}

// Abandon removes a session that was made a moment ago and could not be used, with its transcript and its worktree.
// Its log stays until gc.
func (s *Store) Abandon(r *Record) error {
	if err := s.removeWorktree(r); err != nil {
		return err
	}
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if r.Metadata.ParentID != "" {
		transcript.Remove(s.usualPath(r)) // we wrote it, not claude
	}
	_, err = disk.Remove(s.path(r.ID), s.keptDir(r.ID))
	return err
}
