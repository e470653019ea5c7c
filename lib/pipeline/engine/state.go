package engine

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/session"
)

// Record is a run as it is stored. Its tasks are in a journal beside it, which only grows, so that a task costs one short write.
type Record struct {
	Version   int          `json:"version"`
	ID        string       `json:"run_id"`
	File      string       `json:"file"`
	Dir       string       `json:"working_dir"`
	Digest    string       `json:"digest"`
	Status    event.Status `json:"status"`
	StartedAt time.Time    `json:"started_at"`
	Tasks     []*TaskState `json:"tasks"`
}

// TaskState is how far a task has come. Time and cost cover all its attempts.
type TaskState struct {
	ID         string       `json:"id"`
	Type       string       `json:"type"`
	Name       string       `json:"name,omitempty"`
	Title      string       `json:"title"`
	Status     event.Status `json:"status"`
	Attempts   int          `json:"attempts"`
	DurationMS int64        `json:"duration_ms"`
	CostUSD    float64      `json:"cost_usd"`
	Log        string       `json:"log,omitempty"`
	SessionID  string       `json:"session_id,omitempty"`
	ExitCode   *int         `json:"exit_code,omitempty"`
	Error      string       `json:"error,omitempty"`
	Tolerated  bool         `json:"allowed_failure,omitempty"`

	// What an agent met with, in all its attempts.
	PermissionDenials []event.Denial  `json:"permission_denials,omitempty"`
	Warnings          []fault.Message `json:"warnings,omitempty"`
	Review            string          `json:"review,omitempty"` // the whole feedback of a reviewer's last verdict

	// What worktrees left: the way to undo a group's last merge, and the branches that hold a task's own commits.
	UndoCommand string   `json:"undo_command,omitempty"`
	Branches    []string `json:"branches,omitempty"`

	// What a continued run must know.
	Feedback    string `json:"feedback,omitempty"` // for an agent that has yet to act on it
	FeedbackLog string `json:"feedback_log,omitempty"`
	Merged      bool   `json:"merged,omitempty"`      // a group's worktrees have only to be removed
	Base        string `json:"base_commit,omitempty"` // of a group's worktrees, if they are older than their records
}

// reset makes the task run again from its start.
func (s *TaskState) reset() {
	s.Status = event.Pending
	s.Tolerated = false
	s.Merged = false
	s.Base = ""
}

// Finished reports whether the run is past the task.
func (s *TaskState) Finished() bool {
	return s.Status == event.Completed || s.Status == event.Skipped || s.Tolerated
}

// Cost is what the run's agents have spent.
func (r *Record) Cost() (usd float64) {
	for _, task := range r.Tasks {
		usd += task.CostUSD
	}
	return usd
}

// ShortID is enough of the id to name a run.
func (r *Record) ShortID() string { return r.ID[:min(8, len(r.ID))] }

func runsDir(store *session.Store) string { return store.Home.Runs() }

func (r *Record) save(store *session.Store) error {
	header := *r
	header.Tasks = nil
	encoded, err := jsonline.Marshal(header)
	if err != nil {
		return err
	}
	return disk.WriteFile(filepath.Join(runsDir(store), r.ID, "run.json"), encoded)
}

func journalPath(store *session.Store, id string) string {
	return filepath.Join(runsDir(store), id, "tasks.jsonl")
}

func readRecord(store *session.Store, id string) (*Record, error) {
	live := store.Holder(id) != nil // asked first: a run that ends meanwhile has then saved how
	header, err := os.ReadFile(filepath.Join(runsDir(store), id, "run.json"))
	if err != nil {
		return nil, err
	}
	r := new(Record)
	if err := json.Unmarshal(header, r); err != nil || r.ID != id {
		return nil, fault.Errorf(fault.InvalidInput, "the record of run %s is damaged", id)
	}
	journal, err := os.ReadFile(journalPath(store, id))
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for line := range bytes.Lines(journal) {
		task := new(TaskState)
		if json.Unmarshal(line, task) != nil {
			continue // cut short by a kill
		}
		if task.Status == event.Active && !live {
			task.Status = event.Interrupted
		}
		if i, known := places[task.ID]; known {
			r.Tasks[i] = task
		} else {
			places[task.ID], r.Tasks = len(r.Tasks), append(r.Tasks, task)
		}
	}
	if r.Status == event.Active && !live {
		r.Status = event.Interrupted
	}
	return r, nil
}

// Runs returns the runs whose id starts with prefix, newest first.
func Runs(store *session.Store, prefix string, log *fault.Log) []*Record {
	entries, _ := os.ReadDir(runsDir(store)) // absent until the first run
	var runs []*Record
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		if r, err := readRecord(store, entry.Name()); err == nil {
			runs = append(runs, r)
		} else if !errors.Is(err, fs.ErrNotExist) {
			log.Warn("bad_record", "%v; skipped", err)
		}
	}
	slices.SortFunc(runs, func(a, b *Record) int { return b.StartedAt.Compare(a.StartedAt) })
	return runs
}

// Find returns the run that an id, or the start of one, names.
func Find(store *session.Store, reference string, log *fault.Log) (*Record, error) {
	switch runs := Runs(store, reference, log); {
	case len(runs) == 0 || reference == "":
		return nil, fault.Errorf(fault.NotFound, "no run %q", reference).WithHint("see: perclst runs")
	case len(runs) > 1:
		return nil, fault.Errorf(fault.AmbiguousSession, "%q could be any of %d runs", reference, len(runs))
	default:
		return runs[0], nil
	}
}

// Collect removes the state and logs of runs that have not changed for age. It spares one that still has worktrees.
func Collect(store *session.Store, age time.Duration, log *fault.Log) (freed int64, err error) {
	for _, r := range Runs(store, "", log) {
		err = errors.Join(err, removeAbandonedWorktrees(store, r, age))
		info, statErr := os.Stat(journalPath(store, r.ID))
		if statErr == nil && time.Since(info.ModTime()) >= age && r.Status != event.Active && !hasWorktrees(store, r.ID) {
			size, failure := disk.Remove(store.RunDir(r.ID), store.ClaimPath(r.ID), filepath.Join(runsDir(store), r.ID))
			freed, err = freed+size, errors.Join(err, failure)
		}
	}
	return freed, err
}
