package session

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
)

// settled is the age by which nothing can still be writing a file.
const settled = 24 * time.Hour

// Collect purges what has been in the trash for longer than age and what killed processes left behind.
// It also keeps the transcripts that are not kept yet. What cannot be removed does not stop the rest.
func (s *Store) Collect(age time.Duration) (purged int, freed int64, err error) {
	records, err := s.Select(nil)
	if err != nil {
		return 0, 0, err
	}
	for _, r := range records {
		s.Keep(r)
	}
	lock, err := s.lock()
	if err != nil {
		return 0, 0, err
	}
	defer lock.Close()

	var failures []error
	count := func(size int64, failure error) {
		freed += size
		failures = append(failures, failure)
	}
	expired := s.expiredTrash(age)
	for _, id := range expired {
		count(s.purge(id))
	}
	for _, path := range slices.Concat(s.deadRecords(), s.deadMarks(), s.oldLogs(age)) {
		count(disk.Remove(path))
	}
	count(disk.RemoveOlder(s.Home.Scratch(), settled))
	count(disk.RemoveStaged(s.Home.Transcripts(), settled))
	return len(expired), freed, errors.Join(failures...)
}

// expiredTrash lists the sessions that were deleted at least age ago, or whose purge was cut short.
func (s *Store) expiredTrash(age time.Duration) (ids []string) {
	names, _ := disk.Names(s.Trash().Dir) // absent until something is deleted
	for _, name := range names {
		name, begun := strings.CutSuffix(name, purging)
		id, isRecord := strings.CutSuffix(name, ".json")
		if isRecord && ValidID(id) && (begun || time.Since(s.DeletedAt(id)) >= age) {
			ids = append(ids, id)
		}
	}
	return ids
}

// deadMarks lists what killed runs left among the running.
func (s *Store) deadMarks() (paths []string) {
	ids, _ := disk.Names(s.Home.Running()) // absent until the first run
	for _, id := range ids {
		path := filepath.Join(s.Home.Running(), id)
		if olderThan(path, settled) && s.Holder(id) == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// deadRecords lists the half-written records, and those of first runs that made no conversation.
func (s *Store) deadRecords() (paths []string) {
	names, _ := disk.Names(s.Dir) // absent until a session is stored
	for _, name := range names {
		path := filepath.Join(s.Dir, name)
		if olderThan(path, settled) && s.isDead(strings.TrimSuffix(name, ".json")) {
			paths = append(paths, path)
		}
	}
	return paths
}

func (s *Store) isDead(id string) bool {
	if strings.HasPrefix(id, ".") && strings.Contains(id, ".json") { // the temporary file of a write
		return true
	}
	r, _, err := s.read(id)
	if err != nil {
		return false
	}
	s.refresh(r)
	return s.stillborn(r)
}

// oldLogs lists the logs of runs that ended at least age ago. logs_dir may hold other things too.
func (s *Store) oldLogs(age time.Duration) (paths []string) {
	ids, _ := disk.Names(s.Logs) // absent until something has run
	for _, id := range ids {
		if olderThan(s.EventLog(id), age) && s.Holder(id) == nil {
			paths = append(paths, s.RunDir(id))
		}
	}
	return paths
}

func olderThan(path string, age time.Duration) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) >= age
}
