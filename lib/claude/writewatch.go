package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
)

// WriteWatch follows an agent's tool calls, to tell why a file was not written. It goes by the file's name alone,
// so that a write to the wrong folder counts too.
type WriteWatch struct {
	name      string
	tried     bool
	redirects []string // the ids of the commands that send their output to the file
}

// WatchWrites returns a watch on the file at path.
func WatchWrites(path string) *WriteWatch { return &WriteWatch{name: filepath.Base(path)} }

// See takes the agent's next event.
func (w *WriteWatch) See(e event.Event) {
	switch {
	case e.Type == event.ToolUse && Writes(e.ToolName):
		if filepath.Base(FileOf(e.ToolName, e.Input)) == w.name {
			w.tried = true
		}
	case e.Type == event.ToolUse && redirectsTo(gjson.GetBytes(e.Input, "command").Str, w.name):
		w.redirects = append(w.redirects, e.ToolUseID)
	case e.Type == event.ToolResult && e.IsError && slices.Contains(w.redirects, e.ToolUseID):
		w.tried = true
	}
}

// Tried reports whether the agent used a writing tool on the file, or ran a command into it that failed.
func (w *WriteWatch) Tried() bool { return w.tried }

// Barred reports whether a call that names the file was denied, or the agent had no tool to write it with.
func (w *WriteWatch) Barred(denials []event.Denial, disallowedTools []string) bool {
	namesFile := func(d event.Denial) bool { return strings.Contains(string(d.ToolInput), w.name) }
	return slices.ContainsFunc(denials, namesFile) || slices.Contains(disallowedTools, "Write")
}

// redirectsTo reports whether the first mention of name comes after a > in the same simple command.
func redirectsTo(command, name string) bool {
	before, _, mentioned := strings.Cut(command, name)
	start := strings.LastIndexAny(before, ";&|\n") + 1
	return mentioned && strings.Contains(before[start:], ">")
}
