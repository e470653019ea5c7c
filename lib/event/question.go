package event

import "encoding/json"

// Behavior is the yes or no of a Decision.
type Behavior string

// The behaviours.
const (
	Allow Behavior = "allow"
	Deny  Behavior = "deny"
)

// MaxRule is the longest rule worth offering: nobody reads more before agreeing to it.
const MaxRule = 500

// TrustProject stands as the tool of the question whether to trust a project. Its input is a Trust.
const TrustProject = "TrustProject"

// Trust is a project, and the settings that trusting it would let in.
type Trust struct {
	Project  string    `json:"project"`
	Settings []Setting `json:"settings"`
}

// Setting is one of a project's settings that needs trust.
type Setting struct {
	File  string `json:"file"`
	Key   string `json:"key"`
	Value string `json:"value"`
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
	// Workspace is the folder in which "edits" would allow all edits; without it that is not offered.
	Workspace string `json:"workspace,omitempty"`
	// Recent names the agent's last calls before this one.
	Recent []string `json:"recent,omitempty"`
	// Yields says that the keyboard has another use, so the question is postponed if keys come as it appears.
	Yields bool `json:"yields,omitempty"`
}

// Decision is the output of perclst-tty.
type Decision struct {
	Behavior Behavior          `json:"behavior"`
	Always   bool              `json:"always,omitempty"`
	Edits    bool              `json:"edits,omitempty"`
	Message  string            `json:"message,omitempty"`
	Answers  map[string]string `json:"answers,omitempty"`
	// Postponed says that a question which yields was not put, and that the keys are still unread.
	Postponed bool `json:"postponed,omitempty"`
}
