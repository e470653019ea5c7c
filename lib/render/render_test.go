package render

import (
	"strings"
	"testing"

	"perclst/lib/event"
)

func TestNarratorShowsAnAnswerOnce(t *testing.T) {
	n := NewNarrator(Style{}, Silence{Thoughts: true})
	var got string
	for _, e := range []event.Event{
		{Type: event.Thinking, Text: "hm"},
		{Type: event.ToolUse, ToolName: "Bash", Input: []byte(`{"command":"ls"}`)},
		{Type: event.ToolResult, Content: "a\nb\nc\nd\ne"},
		{Type: "novel"},
		{Type: event.Text, Text: "done"},
	} {
		got += n.Event(e)
	}
	got += n.Result(&event.Result{Content: "done"})
	if want := "● Bash(ls)\n  └ a\n    b\n    c\n    … 2 more lines\ndone\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTableLinesUpOnlyOnATerminal(t *testing.T) {
	for style, want := range map[Style]string{
		{}:                          "日本語\t1\na\t2\n",
		{Terminal: true, Width: 80}: "NAME    N\n日本語  1\na       2\n",
	} {
		var out strings.Builder
		err := style.Table(&out, []string{"NAME", "N"}, [][]string{{"日本語", "1"}, {"a", "2"}})
		if err != nil || out.String() != want {
			t.Errorf("got %q (%v), want %q", out.String(), err, want)
		}
	}
}
