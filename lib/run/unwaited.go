package run

import (
	"os"
	"path/filepath"

	"perclst/lib/disk"
	"perclst/lib/session"
)

// unwaitedPath marks a detached run until wait has given out its result, as a shell keeps a job that has ended.
// It holds the session's record, because a first run that fails at once leaves no other for a filter to match.
func (l *Log) unwaitedPath() string { return filepath.Join(l.dir, "unwaited.json") }

// MarkUnwaited lets a later wait find this run, even if it has ended by then.
func (t Target) MarkUnwaited() error {
	var described []byte
	if record, err := t.store.Get(t.ID); err == nil { // a pipeline run has none
		described = record.Encode()
	}
	return os.WriteFile(t.log().unwaitedPath(), described, disk.FileMode)
}

// Unwaited returns the detached runs whose result wait has not given out, by
// id. Each has its session's record as it was at the start, or nil for a pipeline run.
func Unwaited(store *session.Store) map[string]*session.Record {
	unwaited := map[string]*session.Record{}
	ids, _ := disk.Names(store.Logs) // absent until the first run
	for _, id := range ids {
		described, err := os.ReadFile(LogOf(store, id).unwaitedPath())
		if err == nil {
			unwaited[id], _ = session.Decode(id, described)
		}
	}
	return unwaited
}
