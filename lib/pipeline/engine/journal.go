package engine

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"os"
	"slices"
	"sync"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/pipeline/spec"
)

// TaskState is how far one instance of a task has come, and is one line of the journal.
// Time and cost cover all its attempts.
type TaskState struct {
	ID         string       `json:"id"` // the instance's key
	Kind       spec.Kind    `json:"type"`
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
	Blocked           []event.Blocked `json:"sandbox_blocked,omitempty"`
	Warnings          []fault.Message `json:"warnings,omitempty"`
	Review            string          `json:"review,omitempty"` // the whole feedback of a reviewer's last verdict

	// What worktrees left: the way to undo a group's last merge, and the branches that hold a task's own commits.
	UndoCommand string   `json:"undo_command,omitempty"`
	Branches    []string `json:"branches,omitempty"`

	// What a continued run must know.
	Digest      string `json:"digest,omitempty"`   // of the task as the file has it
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
func (s TaskState) Finished() bool {
	return s.Status == event.Completed || s.Status == event.Skipped || s.Tolerated
}

// stateTable holds the latest state of each instance, in the order in which the instances first appeared.
type stateTable struct {
	list    []TaskState
	indexOf map[string]int
}

func newStateTable(states []TaskState) stateTable {
	table := stateTable{indexOf: map[string]int{}}
	for _, state := range states {
		table.put(state)
	}
	return table
}

func (t *stateTable) put(state TaskState) {
	if i, known := t.indexOf[state.ID]; known {
		t.list[i] = state
		return
	}
	t.indexOf[state.ID] = len(t.list)
	t.list = append(t.list, state)
}

// get returns an instance's state. One that the table has not met is pending.
func (t *stateTable) get(in instance) TaskState {
	if i, known := t.indexOf[in.key]; known {
		return t.list[i]
	}
	head := in.Head()
	return TaskState{ID: in.key, Kind: head.Kind, Name: head.Name, Title: head.Title, Status: event.Pending}
}

// declare lists the instances that the table lacks, so that views can show what is still to come.
func (t *stateTable) declare(instances []instance, inDoneGroup bool) {
	for _, in := range instances {
		done := inDoneGroup || in.Head().Done
		state := t.get(in)
		state.Digest = spec.DigestOf(in.Task)
		if _, known := t.indexOf[in.key]; done && !known {
			state.Status = event.Skipped
		}
		t.put(state)
		t.declare(in.members(), done)
	}
}

// replay reads a journal. The last line about an instance holds its state.
func replay(path string) ([]TaskState, error) {
	lines, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	table := newStateTable(nil)
	for line := range bytes.Lines(lines) {
		var state TaskState
		if err := json.Unmarshal(line, &state); err != nil || state.ID == "" {
			continue // a kill cut the line short
		}
		table.put(state)
	}
	return table.list, nil
}

// journal is the states of a run that is going on. Each change appends one line, however many instances there are.
type journal struct {
	mu     sync.Mutex
	states stateTable
	file   *os.File
}

// createJournal replaces the file at path with one line for each state. That also drops a line cut short.
func createJournal(path string, states stateTable) (*journal, error) {
	err := disk.Replace(path, func(file io.Writer) error {
		buffered := bufio.NewWriter(file)
		for _, state := range states.list {
			if err := jsonline.Write(buffered, state); err != nil {
				return err
			}
		}
		return buffered.Flush()
	})
	if err != nil {
		return nil, err
	}
	file, err := disk.Open(path, os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	return &journal{states: states, file: file}, nil
}

// update changes an instance's state, writes it down, and returns it.
func (j *journal) update(in instance, change func(*TaskState)) (TaskState, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	state := j.states.get(in)
	change(&state)
	j.states.put(state)
	return state, jsonline.Write(j.file, state)
}

func (j *journal) state(in instance) TaskState {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.states.get(in)
}

func (j *journal) tailOf(tasks []instance) tail {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.states.tailOf(tasks)
}

func (j *journal) all() []TaskState {
	j.mu.Lock()
	defer j.mu.Unlock()
	return slices.Clone(j.states.list)
}
