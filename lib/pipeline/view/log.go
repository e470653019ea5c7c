package view

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
	"perclst/lib/render"
	"perclst/lib/text"
)

// Log turns the stored log of one run, a session's or a pipeline's, into text.
type Log struct {
	Agent *render.Narrator // of a session
	// AsksInPlace leaves out how to answer a question, because the reader is about to be asked it.
	AsksInPlace bool
	tasks       Plain
}

// NewLog returns a Log that has seen no line yet.
func NewLog(style render.Style) *Log {
	return &Log{Agent: render.NewNarrator(style, render.Silence{}), tasks: Plain{Style: style}}
}

// Line returns the text for a line of the log: an event, or the result.
func (l *Log) Line(line []byte) string {
	if event.Type(gjson.GetBytes(line, "type").Str) == event.Ended {
		return l.result(line)
	}
	var e engine.Event
	_ = json.Unmarshal(line, &e) // the fields that fit are still worth showing
	if e.Type == event.Parked && l.AsksInPlace {
		return ""
	}
	if e.Task == "" {
		return l.Agent.Event(e.Event)
	}
	return l.tasks.Event(e)
}

func (l *Log) result(line []byte) string {
	var result event.Result
	if err := json.Unmarshal(line, &result); err != nil {
		return ""
	}
	ending := string(result.Status)
	if result.Error != nil {
		ending += ": " + text.Safe(result.Msg)
	}
	if result.SessionID == "" { // a pipeline's
		return ending + "\n"
	}
	return l.Agent.Result(&result) + ending + "\n"
}
