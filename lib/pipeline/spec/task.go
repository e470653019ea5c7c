// Package spec loads and checks pipeline files. What it returns never changes while a pipeline runs.
package spec

import (
	"cmp"
	"fmt"
	"iter"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/text"
)

// The types of task.
const (
	Agent    = "agent"
	Script   = "script"
	Group    = "pipeline"
	Child    = "child"
	Parallel = "parallel"
)

// Pipeline is a file and its children, checked.
type Pipeline struct {
	File  string // "-" for stdin
	Tasks []*Task
	Vars  map[string]string
	// Digest changes when any of the files or variables does.
	Digest string
}

// Task is one step, or a group of them. Its Type says which fields it has.
type Task struct {
	ID   string `json:"id"` // its place, such as "3.1"
	Type string `json:"type"`
	Name string `json:"name,omitempty"`
	Done bool   `json:"done,omitempty"`

	Prompt          string        `json:"task,omitempty"`
	Procedure       string        `json:"procedure,omitempty"`
	Model           string        `json:"model,omitempty"`
	Effort          string        `json:"effort,omitempty"`
	Labels          []string      `json:"labels,omitempty"`
	AllowedTools    []string      `json:"allowed_tools,omitempty"`
	DisallowedTools []string      `json:"disallowed_tools,omitempty"`
	Limits          config.Limits `json:"limits,omitzero"`

	Command      string       `json:"command,omitempty"`
	Timeout      cli.Duration `json:"timeout,omitempty"`
	AllowFailure bool         `json:"allow_failure,omitempty"`

	Rejected *Rejection `json:"rejected,omitempty"`

	Path     string  `json:"path,omitempty"`
	Worktree bool    `json:"worktree,omitempty"`
	Tasks    []*Task `json:"tasks,omitempty"`

	Where string `json:"-"` // file and line
}

// Rejection sends the run back to an earlier sibling.
type Rejection struct {
	To         string `json:"to"`
	MaxRetries int    `json:"max_retries"`

	Target int    `json:"-"` // the sibling's index
	Where  string `json:"-"`
}

func (t *Task) IsLeaf() bool { return t.Type == Agent || t.Type == Script }

// Title is what people see the task called.
func (t *Task) Title() string {
	if t.Name != "" {
		return t.Name
	}
	return text.Line(cmp.Or(t.Command, t.Prompt, t.Path, t.Type), 60)
}

func (t *Task) String() string { return fmt.Sprintf("task %s (%s)", t.ID, t.Title()) }

// All yields the tasks and all that they hold, in file order.
func All(tasks ...*Task) iter.Seq[*Task] {
	return func(yield func(*Task) bool) { walk(tasks, yield) }
}

func walk(tasks []*Task, yield func(*Task) bool) bool {
	for _, t := range tasks {
		if !yield(t) || !walk(t.Tasks, yield) {
			return false
		}
	}
	return true
}
