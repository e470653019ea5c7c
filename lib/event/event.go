// Package event is the words that perclst's processes say to each other: events, results, statuses and questions.
package event

import (
	"encoding/json"
	"time"

	"perclst/lib/fault"
)

// Type says which fields an Event has.
type Type string

// The types. A reader passes over those that it does not know.
const (
	Init         Type = "init"
	Thinking     Type = "thinking"
	Text         Type = "text"
	ToolUse      Type = "tool_use"
	ToolResult   Type = "tool_result"
	Permission   Type = "permission"
	Skill        Type = "skill"
	Retry        Type = "retry"
	Parked       Type = "question"
	Wait         Type = "wait"
	Cost         Type = "cost"
	Files        Type = "files"
	Background   Type = "background"
	FollowUp     Type = "follow_up"
	Message      Type = "message"
	Turn         Type = "turn"
	Delivered    Type = "delivered"
	Undelivered  Type = "undelivered"
	Listening    Type = "listening"
	Accepted     Type = "accepted"
	Refused      Type = "refused"
	TaskStarted  Type = "task_started"
	TaskRetry    Type = "task_retry"
	TaskFinished Type = "task_finished"
	Ended        Type = "result"
)

// Event is a line of output before the Result. Its Type says which fields it has.
type Event struct {
	Type Type `json:"type"`

	// init
	SessionID      string `json:"session_id,omitempty"`
	Model          string `json:"model,omitempty"`
	PermissionMode string `json:"permission_mode,omitempty"`
	ClaudeVersion  string `json:"claude_version,omitempty"`

	// thinking, text, message, delivered, undelivered
	Text string `json:"text,omitempty"`

	// tool_use, tool_result, permission, skill
	ToolUseID string          `json:"tool_use_id,omitempty"`
	ToolName  string          `json:"tool_name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	Content   string          `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Behavior  Behavior        `json:"behavior,omitempty"`
	By        string          `json:"by,omitempty"`        // user, policy, rule or nobody
	WaitedMS  int64           `json:"waited_ms,omitempty"` // for a person
	Rules     []string        `json:"rules,omitempty"`     // what the user allowed for the rest of the session
	Workspace string          `json:"workspace,omitempty"` // where the user allowed all edits from now on
	Name      string          `json:"name,omitempty"`      // of the skill
	Held      bool            `json:"held,omitempty"`      // the call was held to deliver a skill

	// retry
	Attempt     int    `json:"attempt,omitempty"`
	MaxRetries  int    `json:"max_retries,omitempty"`
	DelayMS     int    `json:"delay_ms,omitempty"`
	ErrorStatus int    `json:"error_status,omitempty"`
	Error       string `json:"error,omitempty"`

	Control    ControlType `json:"control,omitempty"`       // accepted, refused
	PromptID   string      `json:"prompt_id,omitempty"`     // follow_up, and all that is about a message
	When       Timing      `json:"when,omitempty"`          // message
	Code       fault.Code  `json:"code,omitempty"`          // refused, of a message
	QuestionID string      `json:"question_id,omitempty"`   // question
	Until      time.Time   `json:"until,omitzero"`          // wait
	CostUSD    float64     `json:"cost_usd,omitempty"`      // cost
	FileCount  int         `json:"files_changed,omitempty"` // files
	Tasks      []Task      `json:"tasks,omitempty"`         // background

	// ContextTokens comes with a cost: the size of the main agent's last request.
	ContextTokens int `json:"context_window_tokens,omitempty"`

	// Parent is set on a subagent's events: the tool call that started it.
	Parent string `json:"parent_tool_use_id,omitempty"`
}
