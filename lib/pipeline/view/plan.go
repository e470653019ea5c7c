package view

import (
	"cmp"
	"fmt"
	"strings"

	"perclst/lib/pipeline/spec"
	"perclst/lib/text"
)

// Plan lists what a run would do, one task a line.
func Plan(p *spec.Pipeline) string {
	var lines []string
	for t := range spec.All[spec.Task](p.Tasks...) {
		head := t.Head()
		line := fmt.Sprintf("%s %s %s", head.ID, head.Kind, strings.Join(planNotes(t), ", "))
		lines = append(lines, indent(head.ID)+text.Line(line, 0))
	}
	return strings.Join(lines, "\n")
}

// planNotes returns what the task is called, and then what is worth knowing about it.
func planNotes(t spec.Task) []string {
	head := t.Head()
	notes := []string{head.Title}
	switch t := t.(type) {
	case *spec.Agent:
		if t.Procedure != "" {
			notes = append(notes, "procedure "+t.Procedure)
		}
		if t.Model != "" {
			notes = append(notes, "model "+t.Model)
		}
		if len(t.AllowedTools) > 0 {
			notes = append(notes, "allowed: "+strings.Join(t.AllowedTools, " "))
		}
	case *spec.Script:
		notes[0] = cmp.Or(t.Name, t.Command) // a command is shown whole
		if t.Name != "" {
			notes[0] += ": " + text.Line(t.Command, 0)
		}
		if t.AllowFailure {
			notes = append(notes, "may fail")
		}
	case *spec.Parallel:
		if t.Worktree {
			notes = append(notes, "in worktrees")
		}
	}
	switch {
	case head.Sandbox == nil:
	case *head.Sandbox:
		notes = append(notes, "sandboxed")
	default:
		notes = append(notes, "not sandboxed")
	}
	if head.Done {
		notes = append(notes, "done")
	}
	if r := head.Rejected; r != nil {
		notes = append(notes, fmt.Sprintf("else back to %s (max_retries %d)", r.To, r.MaxRetries))
	}
	return notes
}
