package engine

import (
	"slices"
	"time"

	"perclst/lib/event"
	"perclst/lib/fault"
)

// Result is how a run ended.
type Result struct {
	Type       event.Type   `json:"type"`
	Status     event.Status `json:"status"`
	RunID      string       `json:"run_id"`
	Content    string       `json:"content"` // the answer of the last agent that is no reviewer
	CostUSD    float64      `json:"cost_usd"`
	DurationMS int64        `json:"duration_ms"`
	Tasks      []TaskState  `json:"tasks"`

	// Those of all the agents. Each task also lists its own.
	PermissionDenials []event.Denial  `json:"permission_denials"`
	Blocked           []event.Blocked `json:"sandbox_blocked,omitempty"`
	Warnings          []fault.Message `json:"warnings,omitempty"`

	// UndoCommand takes back the last merge of worktrees. Each group also has its own.
	UndoCommand string `json:"undo_command,omitempty"`
	// Branches hold the commits that tasks made in worktrees.
	Branches []string `json:"branches,omitempty"`

	*fault.Error
}

func newResult(record *Record, content string, took time.Duration, err error) *Result {
	result := &Result{
		Type:              event.Ended,
		Status:            event.StatusOf(err),
		RunID:             record.ID,
		Content:           content,
		CostUSD:           record.Cost(),
		DurationMS:        took.Milliseconds(),
		Tasks:             record.Tasks,
		PermissionDenials: []event.Denial{},
	}
	for _, task := range result.Tasks {
		result.PermissionDenials = append(result.PermissionDenials, task.PermissionDenials...)
		result.Blocked = append(result.Blocked, task.Blocked...)
		result.Warnings = withWarnings(result.Warnings, task.Warnings)
		result.Branches = append(result.Branches, task.Branches...)
		if task.UndoCommand != "" {
			result.UndoCommand = task.UndoCommand
		}
	}
	if err != nil {
		result.Error = fault.AsError(err)
	}
	return result
}

// withWarnings adds the warnings that known lacks.
func withWarnings(known, more []fault.Message) []fault.Message {
	for _, warning := range more {
		if !slices.Contains(known, warning) {
			known = append(known, warning)
		}
	}
	return known
}
