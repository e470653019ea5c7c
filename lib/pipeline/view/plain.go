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

// NewNarrator words an agent's events for its log, as plain text.
func NewNarrator() engine.Narrator { return render.NewNarrator(render.Style{}, render.Silence{}) }

// Plain turns a run's events into lines that each name their task.
type Plain struct {
	Style render.Style
	// Brief leaves out the agents' own events and the output of scripts that pass.
	Brief bool

	agents map[string]*render.Narrator // by task
}

// Event returns the lines for an event.
func (p *Plain) Event(e engine.Event) string {
	lead := p.Style.Dim("["+e.Task+"]") + " "
	var out strings.Builder
	for line := range strings.Lines(p.describe(e)) {
		out.WriteString(lead + line)
	}
	return out.String()
}

func (p *Plain) describe(e engine.Event) string {
	switch {
	case e.Type == event.TaskRetry:
		return text.Line(fmt.Sprintf("↻ back to %s: retry %d of %d", e.To, e.Attempt, e.MaxRetries), 0) + "\n"
	case e.Type == event.TaskFinished:
		lines := append(p.lastWords(e.State), summary(p.Style, *e.State, 0))
		return strings.Join(lines, "\n") + "\n"
	case p.Brief:
		return ""
	case e.Type == event.TaskStarted:
		title := text.Line(e.Title, 0)
		if e.State.Attempts > 1 {
			title += fmt.Sprintf(" (attempt %d)", e.State.Attempts)
		}
		return p.Style.Accent("▶ "+title) + "\n"
	}
	if p.agents == nil {
		p.agents = map[string]*render.Narrator{}
	}
	if p.agents[e.Task] == nil {
		p.agents[e.Task] = render.NewNarrator(p.Style.Narrowed(len(e.Task)+len("[] ")), render.Silence{})
	}
	return p.agents[e.Task].Event(e.Event)
}

// lastWords is what is shown above a finished task's summary: a reviewer's objection, or the end of a script's output.
func (p *Plain) lastWords(s *engine.TaskState) []string {
	failed := s.Status == event.Failed
	switch {
	case failed && s.Review != "":
		return strings.Split(text.Safe(s.Review), "\n")
	case s.Kind == spec.KindScript && (failed || !p.Brief):
		return tail(s.Log, 20, 200)
	}
	return nil
}

// summary is one task's line, at most width cells wide unless that is 0.
func summary(style render.Style, s engine.TaskState, width int) string {
	line := strings.Join(append([]string{s.Title}, facts(s)...), " · ")
	return mark(style, s.Status) + " " + text.Line(line, max(0, width-2))
}

func mark(style render.Style, status event.Status) string {
	switch status {
	case event.Active:
		return style.Accent(render.Spinner())
	case event.Completed:
		return style.Good("✓")
	case event.Failed, event.Interrupted:
		return style.Bad("✗")
	case event.Skipped:
		return style.Dim("-")
	}
	return style.Dim("·")
}

func facts(s engine.TaskState) (facts []string) {
	switch s.Status {
	case event.Failed, event.Interrupted:
		facts = append(facts, cmp.Or(s.Error, string(s.Status)))
	case event.Skipped:
		facts = append(facts, "done")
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
	return facts
}

// Result ends a run's output: the calls that its agents were denied, and its status.
func Result(style render.Style, result *engine.Result) string {
	var out strings.Builder
	for _, task := range result.Tasks {
		for _, denial := range task.PermissionDenials {
			label := text.Line(claude.ToolLabel(denial.ToolName, denial.ToolInput), 200)
			fmt.Fprintf(&out, "%s denied: %s\n", style.Dim("["+task.ID+"]"), label)
		}
		for _, blocked := range task.Blocked {
			account := blocked.String()
			if blocked.Flag != "" {
				account += "; allow it with: " + blocked.Flag
			}
			fmt.Fprintf(&out, "%s blocked by the sandbox: %s\n", style.Dim("["+task.ID+"]"), text.Line(account, 0))
		}
	}
	out.WriteString(style.Accent(fmt.Sprintf("Run %.8s %s", result.RunID, result.Status)))
	fmt.Fprintf(&out, " · %s · %s\n", render.Millis(result.DurationMS), render.Cost(result.CostUSD))
	return out.String()
}

// tail returns a log's last lines, each safe and at most width cells wide.
func tail(path string, count, width int) []string {
	content := strings.TrimRight(string(disk.Tail(path, int64(count)*400+4096)), "\n")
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
