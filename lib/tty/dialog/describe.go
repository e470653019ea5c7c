package dialog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io/fs"
	"os"
	"strings"

	"github.com/aymanbagabas/go-udiff"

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
func describe(tool string, input json.RawMessage) (lines []string, isDiff bool) {
	switch call := claude.ReadCall(tool, input).(type) {
	case claude.ShellCall:
		lines = quote(call.Command)
		if call.LeavesSandbox {
			lines = append(lines, paint(red, "It would run outside the sandbox.")+"\n")
		}
		return lines, false
	case claude.PlanCall:
		return quote(cmp.Or(call.Plan, "(the agent wrote no plan)")), false
	case claude.WriteCall:
		present, heading := readTarget(call.Path)
		return describeChange(heading, present, call.Content), true
	case claude.EditCall:
		present, heading := readTarget(call.Path)
		before, after := applyEdits(present, call.Replacements)
		return describeChange(heading, before, after), true
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, input, "", "  ") // fails only if there is no input
	return quote(indented.String()), false
}

// readTarget returns what the file holds now, and its path with all else that a person should know of it.
func readTarget(path string) (content, heading string) {
	content, note := readPresent(path)
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		note += " (a link to " + disk.Real(path) + ")"
	}
	return content, path + note
}

func readPresent(path string) (content, note string) {
	const hidden = " (its present content cannot be shown)"
	info, err := os.Stat(path)
	if err != nil {
		return "", " (new file)"
	}
	if !info.Mode().IsRegular() {
		return "", hidden
	}
	content, err = text.ReadFile(path, maxDiffedFile)
	if err != nil {
		return "", hidden
	}
	return content, ""
}

func describeChange(heading, before, after string) []string {
	lines := quote(text.Line(heading, 0))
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
func applyEdits(file string, edits []claude.Replacement) (before, after string) {
	before, after = file, file
	for _, edit := range edits {
		switch {
		case edit.Old == "" || !strings.Contains(after, edit.Old):
			before += edit.Old + "\n"
			after += edit.New + "\n"
		case edit.All:
			after = strings.ReplaceAll(after, edit.Old, edit.New)
		default:
			after = strings.Replace(after, edit.Old, edit.New, 1)
		}
	}
	return before, after
}
