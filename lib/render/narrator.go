package render

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/text"
)

// Silence says what to leave out of a run's text.
type Silence struct {
	Thoughts     bool `long:"silent-thoughts" description:"do not show thinking"`
	ToolResponse bool `long:"silent-tool-response" description:"do not show tool results"`
	Usage        bool `long:"silent-usage" description:"do not show tokens, cost and context use"`
}

// Narrator turns the events of one run into text.
type Narrator struct {
	Style
	Silence

	mu       sync.Mutex // Status is called while events arrive
	started  time.Time
	activity string
	costUSD  float64
	shown    string // the main agent's text since its last tool call
}

// NewNarrator starts the clock of a run.
func NewNarrator(style Style, silence Silence) *Narrator {
	return &Narrator{Style: style, Silence: silence, started: time.Now(), activity: "starting"}
}

// Status is the Footer of a run.
func (r *Narrator) Status(width, _ int) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	elapsed := time.Since(r.started).Round(time.Second)
	status := Spinner() + " " + elapsed.String()
	if r.costUSD > 0 && !r.Usage {
		status += " · " + Cost(r.costUSD)
	}
	return []string{r.Dim(text.Line(status+" · "+r.activity, width))}
}

// Spinner returns the frame for this moment.
func Spinner() string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	return string(frames[time.Now().UnixMilli()/100%int64(len(frames))])
}

// Event returns the lines for an event, each with its newline.
func (r *Narrator) Event(e event.Event) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e.Type == event.Cost {
		r.costUSD = e.CostUSD
		return ""
	}
	indent, width := "", r.textWidth()
	if e.Parent != "" {
		indent = "  │ "
	}
	width = max(20, width-text.Width(indent)-4)
	r.activity = "waiting for the model"
	var lines []string
	switch e.Type {
	case event.Thinking:
		if !r.Thoughts {
			lines = each(r.Dim, "∴ ", strings.Split(text.Safe(strings.TrimSpace(e.Text)), "\n"))
		}
	case event.Text:
		if e.Parent == "" {
			lines = strings.Split(r.Answer(e.Text), "\n")
			r.shown += e.Text
		} else {
			lines = each(r.Dim, "", excerpt(e.Text, width))
		}
	case event.ToolUse:
		if e.Parent == "" {
			r.shown = ""
		}
		r.activity = "running " + e.ToolName
		lines = []string{r.Accent("●") + " " + text.Line(claude.ToolLabel(e.ToolName, e.Input), width)}
	case event.ToolResult:
		if e.IsError && !r.ToolResponse {
			lines = each(r.Bad, "  └ ", excerpt(claude.ToolError(e.Content), width))
		} else if !e.Held && !r.ToolResponse {
			lines = each(r.Dim, "  └ ", excerpt(e.Content, width))
		}
	case event.Permission:
		r.activity = "running " + e.ToolName
	case event.Skill:
		note := "  └ skill " + text.Line(e.Name, width) + " injected"
		if e.Held {
			note += "; the call is held until the agent has read it"
		}
		lines = []string{r.Good(note)}
	case event.Parked:
		r.activity = "waiting for perclst approve"
		command := "perclst approve --allow " + text.Line(e.QuestionID, 0)
		lines = []string{"  └ waiting; answer with: " + command + " (or --deny)"}
	case event.Wait:
		r.activity = "waiting until " + e.Until.Local().Format("2006-01-02 15:04:05") + " (" + e.Error + ")"
		lines = []string{text.Line(r.activity, 0)}
	case event.Message:
		lines = []string{"message" + timing(e.When) + ": " + text.Safe(e.Text)}
	case event.Delivered:
		lines = []string{r.Dim("message delivered: " + text.Line(e.Text, 60))}
	case event.Undelivered:
		lines = []string{"message not delivered: " + text.Safe(e.Text)}
	case event.Background:
		r.activity = "waiting for " + taskList(e.Tasks)
		lines = []string{r.Dim(text.Line(r.activity, width))}
	case event.Retry:
		wait := Millis(int64(e.DelayMS))
		r.activity = fmt.Sprintf("API error %d %s: retry %d of %d in %s",
			e.ErrorStatus, e.Error, e.Attempt, e.MaxRetries, wait)
		if !r.Terminal {
			lines = []string{text.Line(r.activity, 0)}
		}
	}
	if lines == nil {
		return ""
	}
	return indent + strings.Join(lines, "\n"+indent) + "\n"
}

// each paints lines, with lead before the first and as much space before the rest.
func each(paint func(string) string, lead string, lines []string) []string {
	for i, line := range lines {
		lines[i] = paint(lead + line)
		lead = strings.Repeat(" ", text.Width(lead))
	}
	return lines
}

func excerpt(content string, width int) []string {
	const most = 3
	content = strings.TrimSpace(content)
	var lines []string
	for line := range strings.Lines(content) {
		if len(lines) == most {
			return append(lines, "… "+text.Count(strings.Count(content, "\n")+1-most, "more line"))
		}
		lines = append(lines, text.Line(line, width))
	}
	return lines
}

func (r *Narrator) justShown(answer string) bool {
	return strings.HasSuffix(strings.TrimSpace(r.shown), strings.TrimSpace(answer))
}

func timing(when event.Timing) string {
	if when == event.Next {
		return ""
	}
	return " (" + text.Line(string(when), 0) + ")"
}

func taskList(tasks []event.Task) string {
	var descriptions []string
	for _, task := range tasks {
		descriptions = append(descriptions, task.Description)
	}
	return strings.Join(descriptions, ", ")
}

// Result returns the lines that end a run.
func (r *Narrator) Result(result *event.Result) string {
	var out strings.Builder
	if answer := result.Answer(); answer != "" && !r.justShown(answer) {
		out.WriteString(r.Answer(answer) + "\n")
	}
	for _, denial := range result.PermissionDenials {
		call := claude.ToolLabel(denial.ToolName, denial.ToolInput)
		out.WriteString(r.Bad("denied: "+text.Line(call, 500)) + "\n")
	}
	for _, blocked := range result.Blocked {
		out.WriteString(r.Bad("blocked by the sandbox: "+text.Line(blocked.String(), 500)) + "\n")
		if blocked.Flag != "" {
			out.WriteString(r.Dim("  allow it with: "+text.Line(blocked.Flag, 0)) + "\n")
		}
	}
	if result.StoppedTasks != nil {
		out.WriteString(r.Bad("stopped: "+text.Line(taskList(result.StoppedTasks), 500)) + "\n")
	}
	u := result.Usage
	if r.Usage || u.Context() == 0 {
		return out.String()
	}
	context := Number(u.ContextTokens)
	if u.ContextSize > 0 {
		context += fmt.Sprintf(" / %s (%d%%)", Number(u.ContextSize), 100*u.ContextTokens/u.ContextSize)
	}
	return out.String() + "\n" +
		r.Dim(fmt.Sprintf("%s · %s · %s · context %s", text.Count(result.MessageCount, "message"),
			Millis(result.DurationMS), Cost(result.CostUSD), context)) + "\n" +
		r.Dim("tokens: "+tokenLine(u.Tokens)) + "\n"
}
