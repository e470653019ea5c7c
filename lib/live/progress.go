package live

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
	"perclst/lib/text"
)

const (
	keptLines   = 200 // of a log
	maxActivity = 300 // characters
)

// progress is what the events of one run add up to. A session's events count as those of one task with no id.
type progress struct {
	costs         map[string]float64 // by task
	earlierCosts  map[string]float64 // of a task's attempts before this one
	contextTokens int
	files         map[string]bool // those that the editing tools wrote
	countedFiles  int             // by the run itself, where it can tell what its commands changed
	calls         []call          // those with no result yet
	tasks         []task          // those that are running
	delay         event.Event
	result        *event.Result
	recent        [][]byte
}

type call struct {
	task, id, tool string
	line           []byte
}

func (c call) input() json.RawMessage { return json.RawMessage(gjson.GetBytes(c.line, "input").Raw) }

type task struct{ id, title string }

func newProgress() *progress {
	return &progress{costs: map[string]float64{}, earlierCosts: map[string]float64{}, files: map[string]bool{}}
}

// add takes a line of the log. Calls and their results are most of a log, so they are not decoded whole.
func (p *progress) add(line []byte) {
	field := func(name string) string { return gjson.GetBytes(line, name).Str }
	kind := event.Type(field("type"))
	if kind != event.Cost && kind != event.Files {
		p.recent = append(p.recent[max(0, len(p.recent)-keptLines+1):], line)
	}
	switch kind {
	case event.Init, event.Text, event.Thinking:
		p.delay = event.Event{}
	case event.ToolUse:
		p.delay = event.Event{}
		p.calls = append(p.calls, call{field("task"), field("tool_use_id"), field("tool_name"), line})
	case event.ToolResult:
		p.closeCall(field("tool_use_id"), line)
	case event.Files:
		p.countedFiles = int(gjson.GetBytes(line, "files_changed").Int())
	case event.Ended:
		p.result = new(event.Result)
		_ = json.Unmarshal(line, p.result) // the fields that fit still count
	case event.Cost, event.Wait, event.Retry, event.Background, event.TaskStarted, event.TaskFinished:
		var e engine.Event
		_ = json.Unmarshal(line, &e) // as above
		p.note(e)
	}
}

func (p *progress) closeCall(id string, result []byte) {
	i := slices.IndexFunc(p.calls, func(c call) bool { return c.id == id })
	if i < 0 {
		return
	}
	closed := p.calls[i]
	p.calls = slices.Delete(p.calls, i, i+1)
	flag := func(name string) bool { return gjson.GetBytes(result, name).Bool() }
	if claude.Writes(closed.tool) && !flag("is_error") && !flag("held") {
		p.files[claude.FileOf(closed.tool, closed.input())] = true
	}
}

func (p *progress) note(e engine.Event) {
	switch e.Type {
	case event.Cost:
		p.costs[e.Task] = p.earlierCosts[e.Task] + e.CostUSD
		p.contextTokens = e.ContextTokens
	case event.TaskStarted:
		p.tasks = append(p.tasks, task{e.Task, e.Title})
	case event.TaskFinished:
		p.tasks = slices.DeleteFunc(p.tasks, func(t task) bool { return t.id == e.Task })
		p.calls = slices.DeleteFunc(p.calls, func(c call) bool { return c.task == e.Task })
	default:
		p.delay = e.Event
		p.calls = slices.DeleteFunc(p.calls, func(c call) bool { return e.Type == event.Wait && c.task == e.Task })
	}
	if e.State != nil {
		p.earlierCosts[e.Task] = e.State.CostUSD
		p.costs[e.Task] = e.State.CostUSD
	}
}

func (p *progress) cost() (usd float64) {
	if p.result != nil && p.result.CostUSD > 0 {
		return p.result.CostUSD
	}
	for _, cost := range p.costs {
		usd += cost
	}
	return usd
}

// state says what a run that has no question is doing.
func (p *progress) state() (event.Status, string) {
	if p.delay.Type == event.Wait && time.Now().Before(p.delay.Until) {
		return event.Waiting, "until " + p.delay.Until.Local().Format("Mon 15:04") + " (" + p.delay.Error + ")"
	}
	return event.Active, text.Head(p.activity(), maxActivity)
}

func (p *progress) activity() string {
	switch {
	case len(p.tasks) > 0:
		return strings.Join(p.innermostTasks(), ", ")
	case len(p.calls) > 0:
		latest := p.calls[len(p.calls)-1]
		return claude.ToolLabel(latest.tool, latest.input())
	case p.delay.Type == event.Retry:
		return "retrying after an API error (" + p.delay.Error + ")"
	case p.delay.Type == event.Background:
		return "waiting for " + text.Count(len(p.delay.Tasks), "background task")
	case p.recent == nil:
		return "starting"
	}
	return "thinking"
}

// innermostTasks leaves out the groups.
func (p *progress) innermostTasks() (titles []string) {
	for _, t := range p.tasks {
		isGroup := slices.ContainsFunc(p.tasks, func(other task) bool { return strings.HasPrefix(other.id, t.id+".") })
		if !isGroup {
			titles = append(titles, t.title)
		}
	}
	return titles
}

// ending returns the status of a run that is over, and its error or else its answer.
func (p *progress) ending() (event.Status, string) {
	if p.result == nil {
		return event.Interrupted, ""
	}
	words := p.result.Answer()
	if p.result.Error != nil {
		words = p.result.Msg
	}
	return cmp.Or(p.result.Status, event.Interrupted), text.Head(words, maxActivity)
}
