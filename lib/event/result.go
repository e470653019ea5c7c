package event

import (
	"encoding/json"

	"perclst/lib/fault"
	"perclst/lib/jsonline"
)

// Result is the last line of output, also after a failure.
type Result struct {
	Type              Type            `json:"type"`
	Status            Status          `json:"status"`
	SessionID         string          `json:"session_id"`
	Content           string          `json:"content"`
	Model             string          `json:"model"`
	CostUSD           float64         `json:"cost_usd"`
	DurationMS        int64           `json:"duration_ms"`
	MessageCount      int             `json:"message_count"`
	PermissionDenials []Denial        `json:"permission_denials"`
	StructuredOutput  json.RawMessage `json:"structured_output"`
	Usage             Usage           `json:"usage"`
	TerminalReason    string          `json:"terminal_reason,omitempty"`
	Warnings          []fault.Message `json:"warnings,omitempty"`
	Blocked           []Blocked       `json:"sandbox_blocked,omitempty"`
	StoppedTasks      []Task          `json:"stopped_tasks,omitempty"`
	Undelivered       []string        `json:"undelivered_messages,omitempty"`
	*fault.Error
}

// Task is a command, monitor or subagent in the background.
type Task struct {
	ID          string `json:"task_id"`
	Description string `json:"description"`
}

// Usage is this run's tokens, and how full the context is at its end.
type Usage struct {
	Tokens
	ContextTokens int `json:"context_window_tokens"`
	ContextSize   int `json:"context_window_size,omitempty"`
}

// End sets the status from how the run ended; a nil err is success.
func (r *Result) End(err error) {
	r.Type = Ended
	r.Status = StatusOf(err)
	r.Error = nil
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

// Denial is a tool call that was not allowed to run.
type Denial struct {
	ToolName  string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	ToolInput json.RawMessage `json:"tool_input"`
}

// Tokens counts what was sent to and received from the model.
type Tokens struct {
	Input         int `json:"input_tokens"`
	Output        int `json:"output_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
}

// Add adds other to t.
func (t *Tokens) Add(other Tokens) {
	t.Input += other.Input
	t.Output += other.Output
	t.CacheRead += other.CacheRead
	t.CacheCreation += other.CacheCreation
}

// Context is the size of the requests that t covers.
func (t Tokens) Context() int { return t.Input + t.CacheRead + t.CacheCreation }

// Answer is what a run produced: its structured output, if it has one.
func (r *Result) Answer() string {
	if structured := string(r.StructuredOutput); structured != "" && structured != "null" {
		return structured
	}
	return r.Content
}
