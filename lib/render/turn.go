package render

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"perclst/lib/claude"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// Clock formats a moment in local time.
func Clock(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format("2006-01-02 15:04")
}

// Turn draws a turn as a run would have, with each text cut to length characters unless that is 0.
func (s Style) Turn(t *transcript.Turn, length int) string {
	block := func(paint func(string) string, lead, content string) string {
		shown := text.Safe(text.Head(strings.TrimSpace(content), length))
		return strings.Join(each(paint, lead, strings.Split(shown, "\n")), "\n") + "\n"
	}
	plain := func(line string) string { return line }
	var out strings.Builder
	out.WriteString(s.Dim(fmt.Sprintf("── turn %d · %s", t.Index, Clock(t.Time))) + "\n")
	if t.Prompt != "" {
		out.WriteString(block(s.Accent, "> ", t.Prompt))
	}
	for _, step := range t.Steps {
		switch step.Type {
		case "prompt":
			out.WriteString(block(s.Accent, "> ", step.Text))
		case "thinking":
			out.WriteString(block(s.Dim, "∴ ", step.Text))
		case "note":
			out.WriteString(block(s.Bad, "! ", step.Text))
		case "text":
			out.WriteString(s.Answer(text.Head(strings.TrimSpace(step.Text), length)) + "\n")
		case "tool":
			out.WriteString(block(plain, "● ", claude.ToolLabel(step.Call.Name, step.Call.Input)))
			if step.Call.Result != nil {
				paint := s.Dim
				if step.Call.IsError {
					paint = s.Bad
				}
				lines := excerpt(resultText(step.Call), s.textWidth()-4)
				out.WriteString(block(paint, "  └ ", strings.Join(lines, "\n")))
			}
		}
	}
	return out.String() + "\n"
}

func resultText(call *transcript.ToolCall) string {
	if call.IsError {
		return claude.ToolError(*call.Result)
	}
	return *call.Result
}

func (s Style) textWidth() int { return max(24, cmp.Or(s.Width, 200)) }

// Markdown draws a turn as a section of a document.
func Markdown(t *transcript.Turn, length int) string {
	quoted := func(content string) string {
		return "> " + strings.ReplaceAll(text.Head(strings.TrimSpace(content), length), "\n", "\n> ") + "\n\n"
	}
	fenced := func(content string) string {
		return text.Fenced(text.Head(strings.TrimSpace(content), length)) + "\n\n"
	}
	var out strings.Builder
	fmt.Fprintf(&out, "## Turn %d (%s)\n\n%s", t.Index, Clock(t.Time), quoted(t.Prompt))
	for _, step := range t.Steps {
		switch step.Type {
		case "prompt":
			out.WriteString(quoted(step.Text))
		case "thinking":
			out.WriteString("*Thinking:*\n\n" + quoted(step.Text))
		case "note":
			out.WriteString("*" + text.Line(step.Text, length) + "*\n\n")
		case "text":
			out.WriteString(text.Head(step.Text, length) + "\n\n")
		case "tool":
			out.WriteString("**" + step.Call.Name + "**\n\n" + fenced(string(step.Call.Input)))
			if step.Call.IsError {
				out.WriteString("*It failed:*\n\n")
			}
			if step.Call.Result != nil {
				out.WriteString(fenced(resultText(step.Call)))
			}
		}
	}
	return text.Safe(out.String())
}
