package view

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
	"perclst/lib/render"
	"perclst/lib/text"
)

const (
	maxPage    = 20   // lines of output on the screen
	scrollback = 2000 // lines of output that scrolling reaches
)

// Live is the footer of a run on a terminal: the task tree, and the output of one running task.
type Live struct {
	Runner  *engine.Runner
	Style   render.Style
	Started time.Time

	chosen int      // among the running tasks
	log    string   // the one that is shown
	frozen []string // the output as it was when scrolling began
	back   int      // lines scrolled
	page   int      // lines that fit
}

// Keys scrolls the output, or turns to the next running task.
func (l *Live) Keys(typed string) {
	linesBack := map[string]int{
		"\x1b[A": 1, "\x1bOA": 1, "k": 1, // up
		"\x1b[B": -1, "\x1bOB": -1, "j": -1, // down
		"\x1b[5~": l.page, "\x1b[6~": -l.page, // page up and down
		"G": -1 << 20,
	}
	for key, lines := range linesBack {
		l.back += lines * strings.Count(typed, key)
	}
	l.chosen += strings.Count(typed, "\t")
}

// Draw is a render.Footer.
func (l *Live) Draw(width, height int) []string {
	record := l.Runner.Record()
	running := runningLeaves(record.Tasks)
	focus := max(0, slices.IndexFunc(record.Tasks, func(s engine.TaskState) bool { return !s.Finished() }))
	if len(running) > 0 {
		focus = running[l.chosen%len(running)]
	}
	lines := []string{"", l.heading(record, width)}
	for _, task := range around(record.Tasks, focus, max(1, (height-3)/2)) {
		lead := text.Fit(indent(task.ID), width/2)
		lines = append(lines, lead+summary(l.Style, task, width-text.Width(lead)))
	}
	l.page = min(height-len(lines)-1, maxPage)
	if len(running) == 0 || l.page < 1 {
		return lines
	}
	output := l.scroll(record.Tasks[focus].Log, width)
	lines = append(lines, l.divider(record.Tasks[focus].Title, len(running), width))
	return append(lines, output...)
}

// Backdrop is the task list that stays above a question. Nothing in it moves.
func (l *Live) Backdrop() string {
	const rows, width = 7, 79
	record := l.Runner.Record()
	focus := max(0, slices.IndexFunc(record.Tasks, func(s engine.TaskState) bool { return !s.Finished() }))
	if running := runningLeaves(record.Tasks); len(running) > 0 {
		focus = running[len(running)/2]
	}
	heading := fmt.Sprintf("Run %s · %d of %d tasks", record.ShortID(), record.FinishedTasks(), len(record.Tasks))
	lines := []string{"", l.Style.Accent(heading)}
	for _, task := range around(record.Tasks, focus, rows) {
		lead := text.Fit(indent(task.ID), width/2)
		line := summary(l.Style, task, width-text.Width(lead))
		if task.Status == event.Active {
			line = l.Style.Accent("▶") + " " + text.Line(task.Title, width-text.Width(lead)-2)
		}
		lines = append(lines, lead+line)
	}
	return strings.Join(lines, "\n") + "\n"
}

// runningLeaves returns the indexes of the agents and scripts that are running. Only those have a log.
func runningLeaves(tasks []engine.TaskState) (indexes []int) {
	for i, task := range tasks {
		if task.Status == event.Active && task.Log != "" {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// around returns at most rows tasks, with the one at focus as near to their middle as can be.
func around(tasks []engine.TaskState, focus, rows int) []engine.TaskState {
	rows = min(rows, len(tasks))
	first := min(max(0, focus-rows/2), len(tasks)-rows)
	return tasks[first : first+rows]
}

func (l *Live) heading(record *engine.Record, width int) string {
	heading := fmt.Sprintf("Run %s · %d of %d tasks · %v · %s", record.ShortID(), record.FinishedTasks(),
		len(record.Tasks), time.Since(l.Started).Round(time.Second), render.Cost(record.Cost()))
	return l.Style.Accent(text.Fit(heading, width))
}

func (l *Live) divider(title string, running, width int) string {
	help := "↑↓ PgUp PgDn scroll"
	if l.back > 0 {
		help = fmt.Sprintf("%d lines back, G follows", l.back)
	}
	if running > 1 {
		help += " · Tab next task"
	}
	return l.Style.Dim(text.Line("── "+text.Fit(title, 30)+" · "+help+" ──", width))
}

// scroll moves to the part of a log that the keys asked for, and returns its lines.
func (l *Live) scroll(log string, width int) []string {
	if log != l.log || l.back <= 0 {
		l.log = log
		l.back = 0
		l.frozen = nil
		return tail(log, l.page, width)
	}
	if l.frozen == nil {
		l.frozen = tail(log, scrollback, width)
	}
	l.back = min(l.back, max(0, len(l.frozen)-l.page))
	end := len(l.frozen) - l.back
	return l.frozen[max(0, end-l.page):end]
}
