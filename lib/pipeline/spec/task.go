// Package spec loads and checks pipeline files. What it returns never changes while a pipeline runs.
package spec

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"

	"perclst/lib/cli"
	"perclst/lib/config"
)

// Pipeline is a file and its children, checked.
type Pipeline struct {
	File  string   // "-" for stdin
	Files []string // it and its children, as they were named
	Tasks []Task
	Vars  map[string]string
	// Digest changes when any of the files or variables does.
	Digest string
}

// Kind is a task's "type" in the file.
type Kind string

// The kinds of task.
const (
	KindAgent    Kind = "agent"
	KindScript   Kind = "script"
	KindPipeline Kind = "pipeline"
	KindChild    Kind = "child"
	KindParallel Kind = "parallel"
)

// Task is an *Agent, a *Script, a *Sequence or a *Parallel.
type Task interface {
	fmt.Stringer
	Head() *Header
	// Children returns the tasks that a group holds.
	Children() []Task
}

// Header is what every kind of task has.
type Header struct {
	ID       string     `json:"id"` // its place in the file, such as "3.1"
	Kind     Kind       `json:"type"`
	Name     string     `json:"name,omitempty"`
	Done     bool       `json:"done,omitempty"`
	Rejected *Rejection `json:"rejected,omitempty"`
	// Sandbox is nil where the task does as its group, or else the run, does.
	Sandbox *bool `json:"sandbox,omitempty"`

	Title string `json:"-"` // what people see the task called
	Where string `json:"-"` // its file and line
}

// Head returns the header of the task that embeds it.
func (h *Header) Head() *Header { return h }

// Children is empty unless the task is a group.
func (h *Header) Children() []Task { return nil }

func (h *Header) String() string { return fmt.Sprintf("task %s (%s)", h.ID, h.Title) }

// Rejection sends the run back to an earlier task of the same list.
type Rejection struct {
	To         string `json:"to"`
	MaxRetries int    `json:"max_retries"`
	Target     int    `json:"-"` // the index of that task in the list

	where string
}

// Agent gives a prompt to claude. With Rejected it is a reviewer.
type Agent struct {
	Header
	Prompt          string        `json:"task"`
	Procedure       string        `json:"procedure,omitempty"`
	Model           string        `json:"model,omitempty"`
	Effort          string        `json:"effort,omitempty"`
	Labels          []string      `json:"labels,omitempty"`
	AllowedTools    []string      `json:"allowed_tools,omitempty"`
	DisallowedTools []string      `json:"disallowed_tools,omitempty"`
	Limits          config.Limits `json:"limits,omitzero"`
}

// Script runs a shell command.
type Script struct {
	Header
	Command      string       `json:"command"`
	Timeout      cli.Duration `json:"timeout,omitempty"`
	AllowFailure bool         `json:"allow_failure,omitempty"`
}

// Sequence runs its tasks in order. They are written in place, or for a child in the file at Path.
type Sequence struct {
	Header
	Path  string `json:"path,omitempty"`
	Tasks []Task `json:"tasks"`
}

// Children returns its tasks.
func (s *Sequence) Children() []Task { return s.Tasks }

// Parallel runs its tasks at once.
type Parallel struct {
	Header
	Worktree bool   `json:"worktree,omitempty"`
	Tasks    []Task `json:"tasks"`
}

// Children returns its tasks.
func (p *Parallel) Children() []Task { return p.Tasks }

// DigestOf changes when a task does. It leaves out the members of a group, which have their own.
func DigestOf(t Task) string {
	switch group := t.(type) {
	case *Sequence:
		t = &Sequence{Header: group.Header}
	case *Parallel:
		t = &Parallel{Header: group.Header, Worktree: group.Worktree}
	}
	encoded, _ := json.Marshal(t) // every task has a JSON form, for the plan
	return fmt.Sprintf("%.12x", sha256.Sum256(encoded))
}

// IsLeaf reports whether a task does work of its own, and so is no group. A group is never empty.
func IsLeaf(t Task) bool { return len(t.Children()) == 0 }

// All yields those of the tasks, and of all that they hold, that have the type T, in file order.
func All[T Task](tasks ...Task) iter.Seq[T] {
	return func(yield func(T) bool) { walk(tasks, yield) }
}

func walk[T Task](tasks []Task, yield func(T) bool) bool {
	for _, t := range tasks {
		if wanted, ok := t.(T); ok && !yield(wanted) {
			return false
		}
		if !walk(t.Children(), yield) {
			return false
		}
	}
	return true
}

// Plan is a pipeline as --dry-run prints it.
type Plan struct {
	Type  string `json:"type"`
	File  string `json:"file"`
	Tasks []Task `json:"tasks"`
}

// Plan returns what a run would do.
func (p *Pipeline) Plan() Plan { return Plan{Type: "plan", File: p.File, Tasks: p.Tasks} }
