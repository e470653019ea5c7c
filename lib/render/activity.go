package render

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/transcript"
)

// Activity collects the thoughts and tool calls for a run's JSON output.
type Activity struct {
	Silence    Silence
	OutputOnly bool

	thoughts, calls spool
	unanswered      []activityCall
}

type activityCall struct {
	transcript.ToolCall
	Held   bool   `json:"held,omitempty"`
	Parent string `json:"parent_tool_use_id,omitempty"`
}

// Add takes note of an event.
func (a *Activity) Add(e event.Event) {
	switch {
	case a.OutputOnly:
	case e.Type == event.Thinking && !a.Silence.Thoughts:
		a.thoughts.add(e.Text)
	case e.Type == event.ToolUse:
		call := transcript.ToolCall{ID: e.ToolUseID, Name: e.ToolName, Input: e.Input}
		a.unanswered = append(a.unanswered, activityCall{ToolCall: call, Parent: e.Parent})
	case e.Type == event.ToolResult:
		a.answer(e)
	}
}

func (a *Activity) answer(result event.Event) {
	i := slices.IndexFunc(a.unanswered, func(call activityCall) bool { return call.ID == result.ToolUseID })
	if i < 0 {
		return
	}
	call := a.unanswered[i]
	call.IsError = result.IsError
	call.Held = result.Held
	if !a.Silence.ToolResponse {
		call.Result = &result.Content
	}
	a.calls.add(call)
	a.unanswered = slices.Delete(a.unanswered, i, i+1)
}

// WriteJSON writes the object result, with the activity as two more fields.
func (a *Activity) WriteJSON(w io.Writer, result any) error {
	for _, call := range a.unanswered {
		a.calls.add(call)
	}
	a.unanswered = nil
	head, err := jsonline.Marshal(result)
	if err != nil {
		return err
	}
	whole := io.MultiReader(
		bytes.NewReader(bytes.TrimSuffix(head, []byte("}\n"))),
		strings.NewReader(`,"thoughts":[`), a.thoughts.reader(),
		strings.NewReader(`],"tool_history":[`), a.calls.reader(),
		strings.NewReader("]}\n"))
	if _, err := io.Copy(w, whole); err != nil {
		return err
	}
	return errors.Join(a.thoughts.err, a.calls.err)
}

// spool holds the items of a JSON array, moving them to disk as they pile up: a run may last all night.
type spool struct {
	recent  []byte
	file    *os.File
	written int64
	err     error
}

func (s *spool) add(item any) {
	encoded, err := jsonline.Marshal(item)
	if err != nil {
		s.err = err
		return
	}
	if s.recent != nil {
		s.recent = append(s.recent, ',')
	}
	s.recent = append(s.recent, bytes.TrimSpace(encoded)...)
	if len(s.recent) >= 1<<20 {
		s.moveToDisk()
	}
}

// moveToDisk leaves the items in memory if the disk cannot take them.
func (s *spool) moveToDisk() {
	if s.file == nil {
		file, err := disk.TempFile()
		if err != nil {
			return
		}
		s.file = file
	}
	if _, err := s.file.WriteAt(s.recent, s.written); err != nil {
		return
	}
	s.written += int64(len(s.recent))
	s.recent = s.recent[:0]
}

func (s *spool) reader() io.Reader {
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.written), bytes.NewReader(s.recent))
}
