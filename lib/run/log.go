package run

import (
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/session"
	"perclst/lib/text"
)

// Log is the events and the result of the last run of a session or a pipeline, for logs and wait.
type Log struct {
	dir        string
	eventsPath string
	mark       string // says that the run is worth a look
	events     *os.File
}

// LogOf returns the log of the session or pipeline run with this id.
func LogOf(store *session.Store, id string) *Log {
	return &Log{dir: store.RunDir(id), eventsPath: store.EventLog(id), mark: filepath.Join(store.Home.Running(), id)}
}

// EventsPath is the file of events, one a line.
func (l *Log) EventsPath() string { return l.eventsPath }

// StderrPath is where a detached run's warnings go.
func (l *Log) StderrPath() string { return filepath.Join(l.dir, "stderr.jsonl") }

func (l *Log) resultPath() string { return filepath.Join(l.dir, "result.json") }

// Begin forgets the last run. Call it while holding the run's lock.
func (l *Log) Begin() error {
	if _, err := disk.Remove(l.resultPath(), l.unwaitedPath(), l.StderrPath(), l.EventsPath()); err != nil {
		return err
	}
	events, err := disk.Open(l.EventsPath(), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return err
	}
	l.events = events
	mark, err := disk.Open(l.mark, os.O_WRONLY)
	if err != nil {
		return err
	}
	return mark.Close()
}

// Add writes an event. A log that cannot be written is no reason to stop an agent.
func (l *Log) Add(e any) { _ = jsonline.Write(l.events, e) }

// Abridged cuts a tool's result for a log: the transcript has it whole.
func Abridged(e event.Event) event.Event {
	e.Content = text.Head(e.Content, 2000)
	return e
}

// End stores the result. Call it before the run's lock is released.
func (l *Log) End(result any) error {
	l.events.Close()
	_ = os.Remove(l.mark) // it counts only while the lock is held
	return disk.Create(l.resultPath(), func(w io.Writer) error { return jsonline.Write(w, result) })
}

// Result returns the stored result, and the error that the run ended with.
func (l *Log) Result() (encoded []byte, failure error) {
	encoded, err := os.ReadFile(l.resultPath())
	var result event.Result
	if err == nil && json.Unmarshal(encoded, &result) == nil {
		return encoded, result.Err()
	}
	if !disk.Exists(l.EventsPath()) {
		return nil, fault.Errorf(fault.NotFound, "no run of %s is on record", filepath.Base(l.dir))
	}
	killed := fault.Signalled(syscall.SIGKILL)
	killed.Msg = "the run was killed before it had a result"
	result.End(killed)
	encoded, _ = jsonline.Marshal(result) // it holds only plain values
	return encoded, killed
}
