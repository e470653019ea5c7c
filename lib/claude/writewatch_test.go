package claude

import (
	"encoding/json"
	"testing"

	"perclst/lib/event"
)

func TestWriteWatchSeesFailedWrites(t *testing.T) {
	for _, c := range []struct {
		tool, input  string
		fails, tried bool
	}{
		{"Write", `{"file_path":"/elsewhere/ng.md"}`, false, true},
		{"Write", `{"file_path":"/p/other.md"}`, true, false},
		{"Read", `{"file_path":"/p/ng.md"}`, true, false},
		{"Bash", `{"command":"echo no > ng.md"}`, true, true},
		{"Bash", `{"command":"test -e bad && echo no > ng.md || true"}`, false, false},
		{"Bash", `{"command":"make > log; cat ng.md"}`, true, false},
	} {
		watch := WatchWrites("/p/ng.md")
		watch.See(event.Event{Type: event.ToolUse, ToolUseID: "1", ToolName: c.tool, Input: json.RawMessage(c.input)})
		watch.See(event.Event{Type: event.ToolResult, ToolUseID: "1", IsError: c.fails})
		if watch.Tried() != c.tried {
			t.Errorf("%s %s: tried is %v", c.tool, c.input, watch.Tried())
		}
	}
}
