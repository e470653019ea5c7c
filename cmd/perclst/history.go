package main

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/transcript"
)

// history collects the thoughts and tool calls for a run's JSON output.
type history struct {
	silence    render.Silence
	outputOnly bool

	thoughts, calls spool
	open            []toolCall
}

type toolCall struct {
	transcript.ToolCall
	Held   bool   `json:"held,omitempty"`
	Parent string `json:"parent_tool_use_id,omitempty"`
}

func (h *history) add(e event.Event) {
	switch {
	case h.outputOnly:
	case e.Type == event.Thinking && !h.silence.Thoughts:
		h.thoughts.add(e.Text)
	case e.Type == event.ToolUse:
		h.open = append(h.open, toolCall{ToolCall: transcript.ToolCall{ID: e.ToolUseID, Name: e.ToolName, Input: e.Input}, Parent: e.Parent})
	case e.Type == event.ToolResult:
		if i := slices.IndexFunc(h.open, func(c toolCall) bool { return c.ID == e.ToolUseID }); i >= 0 {
			call := h.open[i]
			if call.IsError, call.Held = e.IsError, e.Held; !h.silence.ToolResponse {
				call.Result = &e.Content
			}
			h.calls.add(call)
			h.open = slices.Delete(h.open, i, i+1)
		}
	}
}

func (h *history) print(a *app, result run.NamedResult) error {
	for _, call := range h.open {
		h.calls.add(call)
	}
	head, err := jsonline.Marshal(result)
	if err != nil {
		return err
	}
	whole := io.MultiReader(bytes.NewReader(bytes.TrimSuffix(head, []byte("}\n"))),
		strings.NewReader(`,"thoughts":[`), h.thoughts.reader(), strings.NewReader(`],"tool_history":[`), h.calls.reader(), strings.NewReader("]}\n"))
	return a.printStream(func(w io.Writer) error {
		_, err := io.Copy(w, whole)
		return cmp.Or(err, h.thoughts.err, h.calls.err)
	})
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
	if s.recent = append(s.recent, bytes.TrimSpace(encoded)...); len(s.recent) < 1<<20 {
		return
	}
	if s.file == nil {
		if s.file, err = disk.TempFile(); err != nil {
			return // it stays in memory
		}
	}
	if _, err := s.file.WriteAt(s.recent, s.written); err == nil {
		s.written, s.recent = s.written+int64(len(s.recent)), s.recent[:0]
	}
}

func (s *spool) reader() io.Reader {
	return io.MultiReader(io.NewSectionReader(s.file, 0, s.written), bytes.NewReader(s.recent))
}
