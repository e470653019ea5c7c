package dialog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/text"
)

const maxDiffedFile = 8 << 20

// The colours of a question.
const bold, dim, red, green = "1", "2", "31", "32"

func paint(colour, s string) string {
	if os.Getenv("NO_COLOR") != "" || os.Getenv("TERM") == "dumb" {
		return s
	}
	return "\x1b[" + colour + "m" + s + "\x1b[0m"
}

// quote puts each line behind a bar, so that none can pass for perclst's own.
func quote(s string) []string {
	var lines []string
	for line := range strings.Lines(text.Safe(s)) {
		lines = append(lines, "│ "+strings.TrimSuffix(line, "\n")+"\n")
	}
	return lines
}

// describe returns the lines that show all that a call would do.
func describe(tool string, raw json.RawMessage) (lines []string, isDiff bool) {
	input := gjson.ParseBytes(raw)
	switch tool {
	case "Bash":
		lines = quote(input.Get("command").Str)
		if input.Get("dangerouslyDisableSandbox").Bool() {
			lines = append(lines, paint(red, "It would run outside the sandbox.")+"\n")
		}
		return lines, false
	case claude.ExitPlanMode:
		return quote(cmp.Or(input.Get("plan").Str, "(the agent wrote no plan)")), false
	case "Write", "Edit", "MultiEdit":
		return describeChange(tool, input), true
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, raw, "", "  ") // fails only if there is no input
	return quote(indented.String()), false
}

func describeChange(tool string, input gjson.Result) []string {
	path := input.Get("file_path").Str
	before, note := "", " (new file)"
	if info, err := os.Stat(path); err == nil {
		note = " (its present content cannot be shown)"
		if info.Mode().IsRegular() {
			if before, err = text.ReadFile(path, maxDiffedFile); err == nil {
				note = ""
			}
		}
	}
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		note += " (a link to " + disk.Real(path) + ")"
	}
	after := input.Get("content").Str
	if tool != "Write" {
		edits := input.Get("edits").Array()
		if tool == "Edit" {
			edits = []gjson.Result{input}
		}
		before, after = applyEdits(before, edits)
	}
	lines := quote(text.Line(path+note, 0))
	diff := quote(udiff.Unified("", "", before, after))
	for _, line := range diff[min(2, len(diff)):] { // past the file names
		switch {
		case strings.HasPrefix(line, "│ +"):
			line = paint(green, line[:len(line)-1]) + "\n"
		case strings.HasPrefix(line, "│ -"):
			line = paint(red, line[:len(line)-1]) + "\n"
		}
		lines = append(lines, line)
	}
	return lines
}

// applyEdits returns the file before and after. An edit that does not fit it is shown at its end, as it stands.
func applyEdits(file string, edits []gjson.Result) (before, after string) {
	before, after = file, file
	for _, edit := range edits {
		old, replacement := edit.Get("old_string").Str, edit.Get("new_string").Str
		switch {
		case old == "" || !strings.Contains(after, old):
			before, after = before+old+"\n", after+replacement+"\n"
		case edit.Get("replace_all").Bool():
			after = strings.ReplaceAll(after, old, replacement)
		default:
			after = strings.Replace(after, old, replacement, 1)
		}
	}
	return before, after
}
