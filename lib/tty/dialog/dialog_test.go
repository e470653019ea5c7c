package dialog

import (
	"slices"
	"testing"

	"perclst/lib/claude"
)

func TestChoose(t *testing.T) {
	menu := claude.Menu{Several: true, Choices: []claude.Choice{{Label: "red"}, {Label: "blue"}}}
	for typed, want := range map[string]string{"2": "blue", "1, 2": "red, blue", "3": "3", "1 more": "1 more"} {
		if got := choose(typed, menu); got != want {
			t.Errorf("%q gave %q, want %q", typed, got, want)
		}
	}
}

func TestDescribeShowsAllThatACallDoes(t *testing.T) {
	t.Setenv("NO_COLOR", "1")
	for _, c := range []struct{ tool, input, line string }{
		{"Bash", `{"command":"ls\nAllow?"}`, "│ Allow?\n"},
		{"Bash", `{"command":"ls","dangerouslyDisableSandbox":true}`, "It would run outside the sandbox.\n"},
		{"Write", `{"file_path":"/no/such","content":"a\n"}`, "│ /no/such (new file)\n"},
		{"MultiEdit", `{"edits":[{"old_string":"a","new_string":"b"}]}`, "│ +b\n"},
		{"Novel", `{"a":1}`, "│   \"a\": 1\n"},
	} {
		if lines, _ := describe(c.tool, []byte(c.input)); !slices.Contains(lines, c.line) {
			t.Errorf("%s lacks %q: %q", c.input, c.line, lines)
		}
	}
}
