// Package tty is how perclst's processes share a terminal: the questions that go to perclst-tty, and whose turn it is.
package tty

import (
	"context"
	"encoding/json"

	"perclst/lib/claude"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
)

// The behaviours of a Decision.
const (
	Allow = "allow"
	Deny  = "deny"
)

// MaxRule is the longest rule worth offering: nobody reads more before agreeing to it.
const MaxRule = 500

// TrustProject stands as the tool of the question whether to trust a project. Its input is a Trust.
const TrustProject = "TrustProject"

// Trust is a project, and the settings that trusting it would let in.
type Trust struct {
	Project  string         `json:"project"`
	Settings []claude.Power `json:"settings"`
}

// Question is the input of perclst-tty.
type Question struct {
	Version  int             `json:"version,omitempty"`
	ToolName string          `json:"tool_name"`
	Input    json.RawMessage `json:"input"`
	Rules    []string        `json:"rules,omitempty"` // what "always" would allow; without them it is not offered
	Reason   string          `json:"reason,omitempty"`
	Title    string          `json:"title,omitempty"` // the session or task that asks
	Subagent bool            `json:"subagent,omitempty"`
}

// Decision is the output of perclst-tty.
type Decision struct {
	Behavior string            `json:"behavior"`
	Always   bool              `json:"always,omitempty"`
	Message  string            `json:"message,omitempty"`
	Answers  map[string]string `json:"answers,omitempty"`
}

// Ask has perclst-tty put a question. Ending ctx withdraws it.
func Ask(ctx context.Context, q Question, log *fault.Log) (decision Decision, err error) {
	encoded, err := jsonline.Marshal(q)
	if err == nil {
		err = proc.Call(ctx, "perclst-tty", nil, encoded, &decision, log.Send)
	}
	return decision, err
}
