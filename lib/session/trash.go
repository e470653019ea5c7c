package session

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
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

// Deletable resolves a reference for deleting. It refuses a name that is held twice, and takes the id of a corrupt record.
func (s *Store) Deletable(reference, project string) (*Record, error) {
	found, err := s.Candidates(reference, project)
	switch {
	case err != nil && ValidID(reference) && disk.Exists(s.path(reference)):
		return &Record{ID: reference, ClaudeSessionID: reference}, nil
	case err != nil:
		return nil, err
	case found[0].Name != reference && found[0].ID != reference && len(reference) < 6: // a mistyped name such as "db"
		return nil, notFound(reference).WithHint("to delete by id, give at least 6 characters of it")
	case len(found) > 1:
		return nil, Ambiguous(reference, found)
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
	if err := os.Chtimes(s.path(r.ID), deleted, deleted); errors.Is(err, fs.ErrNotExist) && !disk.Exists(s.path(r.ID)) {
		return notFound(r.ID)
	}
	if err := disk.Move(s.path(r.ID), s.Trash().path(r.ID)); err != nil || !purge {
		return err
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
		paths = []string{filepath.Join(s.keptDir(), id), s.RunDir(id), s.ClaimPath(id)}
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

const purging = ".purging"

// RunDir holds the log of a session's last run.
func (s *Store) RunDir(id string) string { return filepath.Join(s.Logs, id) }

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
	if name != "" {
		restored.Name = name
	}
	if err := s.check(&restored, &Record{Metadata: r.Metadata}); err != nil {
		return nil, fault.AsError(err).WithHint("restore it under another name, with --name")
	}
	if name != "" {
		if _, err := trash.update(r.ID, func(r *Record) { r.Name = name }, false); err != nil {
			return nil, err
		}
	}
	return &restored, disk.Move(trash.path(r.ID), s.path(r.ID))
}

// Collect purges what has been in the trash for longer than age and what killed
// processes left behind. It also keeps the transcripts that are not kept yet.
func (s *Store) Collect(age time.Duration) (purged int, freed int64, err error) {
	if _, err := s.Select(func(r *Record) bool { return s.Keep(r) == "" }); err != nil {
		return 0, 0, err
	}
	lock, err := s.lock()
	if err != nil {
		return 0, 0, err
	}
	defer lock.Close()
	note := func(size int64, failure error) { freed, err = freed+size, errors.Join(err, failure) }
	entries, _ := os.ReadDir(s.Trash().Dir) // absent until something is deleted
	for _, entry := range entries {
		name, begun := strings.CutSuffix(entry.Name(), purging)
		if id, ok := strings.CutSuffix(name, ".json"); ok && ValidID(id) && (begun || time.Since(s.DeletedAt(id)) >= age) {
			purged++
			note(s.purge(id))
		}
	}
	const settled = 24 * time.Hour // by when nothing can still be writing it
	entries, _ = os.ReadDir(s.Dir)
	for _, entry := range entries {
		id, _ := strings.CutSuffix(entry.Name(), ".json")
		abandoned := strings.HasPrefix(id, ".") && strings.Contains(id, ".json") // half a write
		if info, statErr := entry.Info(); statErr != nil || time.Since(info.ModTime()) < settled {
			continue
		}
		if r, _, readErr := s.read(id); abandoned || readErr == nil && !s.observe(r) {
			note(disk.Remove(filepath.Join(s.Dir, entry.Name())))
		}
	}
	note(disk.RemoveOlder(s.Home.Scratch(), settled))
	note(disk.RemoveStaged(s.keptDir(), settled))
	entries, _ = os.ReadDir(s.Logs)
	for _, entry := range entries { // logs_dir may hold other things too
		id := entry.Name()
		if info, statErr := os.Stat(filepath.Join(s.RunDir(id), "events.jsonl")); statErr == nil && time.Since(info.ModTime()) >= age && s.Holder(id) == nil {
			note(disk.Remove(s.RunDir(id)))
		}
	}
	return purged, freed, err
}

// Abandon removes a session that was made a moment ago and could not be used, with its transcript. Its log stays until gc.
func (s *Store) Abandon(r *Record) error {
	lock, err := s.lock()
	if err != nil {
		return err
	}
	defer lock.Close()
	if r.Metadata.ParentID != "" {
		transcript.Remove(transcript.PathFor(r.ClaudeSessionID, disk.Real(r.WorkingDir))) // we wrote it, not claude
	}
	_, err = disk.Remove(s.path(r.ID), filepath.Dir(s.KeptPath(r)))
	return err
}
