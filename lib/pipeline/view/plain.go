// Package view draws a pipeline: its plan, plain lines as it runs, or a live view.
package view

import (
	"cmp"
	"fmt"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/spec"
	"perclst/lib/render"
	"perclst/lib/text"
)

func indent(id string) string { return strings.Repeat("  ", strings.Count(id, ".")) }

// Plan lists what a run would do.
func Plan(p *spec.Pipeline) string {
	var plan strings.Builder
	for t := range spec.All(p.Tasks...) {
		notes := ""
		for _, note := range []struct {
			applies bool
			text    string
		}{
			{t.Name != "" && t.Command != "", ": " + text.Line(t.Command, 0)}, {t.Procedure != "", ", procedure " + t.Procedure}, {t.Model != "", ", model " + t.Model},
			{len(t.AllowedTools) > 0, ", allowed: " + strings.Join(t.AllowedTools, " ")},
			{t.Worktree, ", in worktrees"}, {t.AllowFailure, ", may fail"}, {t.Done, ", done"},
		} {
			if note.applies {
				notes += note.text
			}
		}
		if r := t.Rejected; r != nil {
			notes += fmt.Sprintf(", else back to %s (max_retries %d)", r.To, r.MaxRetries)
		}
		fmt.Fprintln(&plan, indent(t.ID)+text.Line(t.ID+" "+t.Type+" "+cmp.Or(t.Name, t.Command, t.Title())+notes, 0))
	}
	return plan.String()
}

// Plain turns a run's events into lines that each name their task.
type Plain struct {
	Style render.Style
	// Brief leaves out the agents' own events and the output of scripts that pass.
	Brief bool
	runs  map[string]*render.Narrator
}

// Event returns the lines for an event.
func (p *Plain) Event(e engine.Event) string {
	lead := p.Style.Dim("["+e.Task+"]") + " "
	title := text.Line(e.Title, 0)
	switch e.Type {
	case event.TaskStarted:
		if p.Brief {
			return ""
		}
		if e.State.Attempts > 1 {
			title += fmt.Sprintf(" (attempt %d)", e.State.Attempts)
		}
		return lead + p.Style.Accent("▶ "+title) + "\n"
	case event.TaskRetry:
		return lead + text.Line(fmt.Sprintf("↻ back to %s: retry %d of %d", e.To, e.Attempt, e.MaxRetries), 0) + "\n"
	case event.TaskFinished:
		var lines []string
		if failed := e.State.Status == event.Failed; e.State.Type == spec.Script && (failed || !p.Brief) {
			lines = tail(e.State.Log, 20, 200)
		}
		if e.State.Status == event.Failed && e.State.Review != "" {
			lines = strings.Split(text.Safe(e.State.Review), "\n")
		}
		return lead + strings.Join(append(lines, summary(p.Style, *e.State, 0)), "\n"+lead) + "\n"
	}
	if p.Brief {
		return ""
	}
	if p.runs == nil {
		p.runs = map[string]*render.Narrator{}
	}
	if p.runs[e.Task] == nil {
		p.runs[e.Task] = render.NewNarrator(p.Style, render.Silence{})
	}
	var out strings.Builder
	for line := range strings.Lines(p.runs[e.Task].Event(e.Event)) {
		out.WriteString(lead + line)
	}
	return out.String()
}

// summary is one task's line, at most width cells wide unless that is 0.
func summary(style render.Style, s engine.TaskState, width int) string {
	mark, paint := "·", style.Dim
	var facts []string
	switch s.Status {
	case event.Active:
		mark, paint = render.Spinner(), style.Accent
	case event.Completed:
		mark, paint = "✓", style.Good
	case event.Failed, event.Interrupted:
		mark, paint, facts = "✗", style.Bad, []string{cmp.Or(s.Error, string(s.Status))}
	case event.Skipped:
		mark, facts = "-", []string{"done"}
	}
	if s.Tolerated {
		facts = append(facts, "allowed")
	}
	if len(s.PermissionDenials) > 0 {
		facts = append(facts, text.Count(len(s.PermissionDenials), "denial"))
	}
	if s.Attempts > 1 {
		facts = append(facts, text.Count(s.Attempts, "attempt"))
	}
	if s.Attempts > 0 && s.Status != event.Active {
		facts = append(facts, render.Millis(s.DurationMS))
	}
	if s.CostUSD > 0 {
		facts = append(facts, render.Cost(s.CostUSD))
	}
	return paint(mark) + " " + text.Line(strings.Join(append([]string{s.Title}, facts...), " · "), max(0, width-2))
}

// Result ends a run's output: the calls that its agents were denied, and its status.
func Result(style render.Style, result *engine.Result) string {
	var out strings.Builder
	for _, task := range result.Tasks {
		for _, denial := range task.PermissionDenials {
			label := text.Line(claude.ToolLabel(denial.ToolName, denial.ToolInput), 200)
			fmt.Fprintf(&out, "%s denied: %s\n", style.Dim("["+task.ID+"]"), label)
		}
	}
	out.WriteString(style.Accent(fmt.Sprintf("Run %.8s %s", result.RunID, result.Status)))
	fmt.Fprintf(&out, " · %s · %s\n", render.Millis(result.DurationMS), render.Cost(result.CostUSD))
	return out.String()
}

// tail returns a log's last lines, each safe and at most width cells wide.
func tail(path string, count, width int) []string {
	content := strings.TrimRight(string(disk.Tail(path, int64(min(count, 2000))*400+4096)), "\n")
	if content == "" {
		return nil
	}
	lines := strings.Split(content, "\n")
	lines = lines[max(0, len(lines)-count):]
	for i, line := range lines {
		line = strings.TrimSuffix(line, "\r")
		line = text.Head(line[strings.LastIndexByte(line, '\r')+1:], 4*width) // a progress bar's last state
		lines[i] = text.Fit(text.Safe(strings.ReplaceAll(text.WithoutColour(line), "\t", "    ")), width)
	}
	return lines
}
