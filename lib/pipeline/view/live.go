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

// Live is the footer of a run on a terminal: the task tree, and the output of one running task.
type Live struct {
	Run     *engine.Run
	Style   render.Style
	Started time.Time

	chosen int // among the running tasks
	log    string
	frozen []string // the output as it was when scrolling began
	back   int      // lines scrolled
	page   int
}

// Keys scrolls the output, or turns to the next running task.
func (l *Live) Keys(typed string) {
	for key, lines := range map[string]int{"\x1b[A": 1, "\x1bOA": 1, "k": 1, "\x1b[B": -1, "\x1bOB": -1, "j": -1, "\x1b[5~": l.page, "\x1b[6~": -l.page, "G": -1 << 20} {
		l.back += lines * strings.Count(typed, key)
	}
	l.chosen += strings.Count(typed, "\t")
}

// Draw is a render.Footer.
func (l *Live) Draw(width, height int) []string {
	states := l.Run.States()
	var running []int
	cost, finished := 0.0, 0
	for i, s := range states {
		if cost += s.CostUSD; s.Status == event.Active && s.Log != "" {
			running = append(running, i)
		} else if s.Finished() {
			finished++
		}
	}
	lines := []string{"", l.Style.Accent(text.Fit(fmt.Sprintf("Run %s · %d of %d tasks · %v · %s",
		l.Run.Record.ShortID(), finished, len(states), time.Since(l.Started).Round(time.Second), render.Cost(cost)), width))}
	focus := max(0, slices.IndexFunc(states, func(s engine.TaskState) bool { return !s.Finished() }))
	if running != nil {
		focus = running[l.chosen%len(running)]
	}
	rows := min(len(states), max(1, (height-3)/2))
	first := min(max(0, focus-rows/2), len(states)-rows)
	for _, s := range states[first : first+rows] {
		lead := text.Fit(indent(s.ID), width/2)
		lines = append(lines, lead+summary(l.Style, s, width-text.Width(lead)))
	}
	if l.page = min(height-len(lines)-1, 20); running == nil || l.page < 1 {
		return lines
	}
	shown := l.output(states[focus].Log, width)
	help := "↑↓ PgUp PgDn scroll"
	if l.back > 0 {
		help = fmt.Sprintf("%d lines back, G follows", l.back)
	}
	if len(running) > 1 {
		help += " · Tab next task"
	}
	return slices.Concat(lines, []string{l.Style.Dim(text.Line("── "+text.Fit(states[focus].Title, 30)+" · "+help+" ──", width))}, shown)
}

func (l *Live) output(log string, width int) []string {
	const scrollback = 2000
	if log != l.log || l.back <= 0 {
		l.log, l.back, l.frozen = log, 0, nil
		return tail(log, l.page, width)
	}
	if l.frozen == nil {
		l.frozen = tail(log, scrollback, width)
	}
	l.back = min(l.back, max(0, len(l.frozen)-l.page))
	end := len(l.frozen) - l.back
	return l.frozen[max(0, end-l.page):end]
}
