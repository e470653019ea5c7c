package spawn

import (
	"encoding/json"
	"time"

	"perclst/lib/claude"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
)

// Event is a line of output before the Result. Its Type says which fields it has.
type Event struct {
	Type string `json:"type"`

	// init
	SessionID      string `json:"session_id,omitempty"`
	Model          string `json:"model,omitempty"`
	PermissionMode string `json:"permission_mode,omitempty"`
	ClaudeVersion  string `json:"claude_version,omitempty"`

	// thinking, text
	Text string `json:"text,omitempty"`

	// tool_use, tool_result, permission, skill
	ToolUseID string          `json:"tool_use_id,omitempty"`
	ToolName  string          `json:"tool_name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Behavior  string          `json:"behavior,omitempty"`
	By        string          `json:"by,omitempty"`        // user, policy, rule or nobody
	WaitedMS  int64           `json:"waited_ms,omitempty"` // for a person
	Rules     []string        `json:"rules,omitempty"`     // what the user allowed for the rest of the session
	Name      string          `json:"name,omitempty"`      // of the skill
	Held      bool            `json:"held,omitempty"`      // the call was held to deliver a skill

	// retry
	Attempt     int    `json:"attempt,omitempty"`
	MaxRetries  int    `json:"max_retries,omitempty"`
	DelayMS     int    `json:"delay_ms,omitempty"`
	ErrorStatus int    `json:"error_status,omitempty"`
	Error       string `json:"error,omitempty"`

	QuestionID string    `json:"question_id,omitempty"` // question
	Until      time.Time `json:"until,omitzero"`        // wait
	CostUSD    float64   `json:"cost_usd,omitempty"`    // cost
	Tasks      []Task    `json:"tasks,omitempty"`       // background

	// Parent is set on a subagent's events: the tool call that started it.
	Parent string `json:"parent_tool_use_id,omitempty"`
}

// The statuses of a Result, which sessions and pipelines share.
const (
	Completed   = "completed"
	Failed      = "failed"
	Interrupted = "interrupted"
)

// Result is the last line of output, also after a failure.
type Result struct {
	Type              string          `json:"type"`
	Status            string          `json:"status"`
	SessionID         string          `json:"session_id"`
	Content           string          `json:"content"`
	Model             string          `json:"model"`
	CostUSD           float64         `json:"cost_usd"`
	DurationMS        int64           `json:"duration_ms"`
	MessageCount      int             `json:"message_count"`
	PermissionDenials []claude.Denial `json:"permission_denials"`
	StructuredOutput  json.RawMessage `json:"structured_output"`
	Usage             Usage           `json:"usage"`
	TerminalReason    string          `json:"terminal_reason,omitempty"`
	Warnings          []fault.Message `json:"warnings,omitempty"`
	StoppedTasks      []Task          `json:"stopped_tasks,omitempty"`
	*fault.Error
}

// Task is a command, monitor or subagent in the background.
type Task struct {
	ID          string `json:"task_id"`
	Description string `json:"description"`
}

// Usage is this run's tokens, and how full the context is at its end.
type Usage struct {
	claude.Tokens
	ContextTokens int `json:"context_window_tokens"`
	ContextSize   int `json:"context_window_size,omitempty"`
}

// End sets the status from how the run ended; a nil err is success.
func (r *Result) End(err error) {
	r.Type, r.Status, r.Error = "result", StatusOf(err), nil
	r.PermissionDenials = jsonline.List(r.PermissionDenials)
	if err != nil {
		r.Error = fault.AsError(err)
	}
}

// Err returns the failure, if there was one.
func (r *Result) Err() error {
	if r.Error != nil {
		return r.Error
	}
	return nil
}

// StatusOf names the ending that err stands for.
func StatusOf(err error) string {
	switch {
	case err == nil:
		return Completed
	case fault.Is(err, fault.Interrupted):
		return Interrupted
	}
	return Failed
}
