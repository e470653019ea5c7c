package render

import (
	"strings"
	"testing"

	"perclst/lib/text"
)

func TestAnswer(t *testing.T) {
	for source, want := range map[string]string{
		"- one two three four five six\n  1. in":      "• one two three four\n  five six\n  1. in",
		"**bold** and `code`":                         "bold and code",
		"__init__.py 2*3*4":                           "__init__.py 2*3*4",
		"a/**/b c/**/d Vec<T>":                        "a/**/b c/**/d Vec<T>",
		"[a](http://b)":                               "a (http://b)",
		"&#27;[2J \x1b[2J":                            `\x1b[2J \x1b[2J`,
		"> あいうえおかきくけこさ":                               "│ あいうえおかきくけ\n│ こさ",
		"```go\n\tx := 1 // a line that is long\n```": "```go\n\tx := 1 // a line that is long\n```",
		"|a|b|\n|-|-|\n|1|one two three four five six|": "a  b\n─  ─────────────────\n" +
			"1  one two three\n   four five six",
	} {
		if got := text.WithoutColour(Style{Terminal: true, Width: 20, colour: true}.Answer(source)); got != want {
			t.Errorf("%q is drawn as %q, not %q", source, got, want)
		}
	}
}

func FuzzAnswerCannotActOnTheTerminal(f *testing.F) {
	f.Add("# a\n\n[b](&#x9b;) ![](c) <d> **e**\n\n|f|\n|-|\n|&#7;|\n\n[g]: h\n\n-\n>")
	f.Fuzz(func(t *testing.T, source string) {
		if got := (Style{Terminal: true, Width: 30}).Answer(source); strings.ContainsFunc(got, text.Live) {
			t.Errorf("%q is drawn as %q", source, got)
		}
	})
}
