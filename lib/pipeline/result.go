package pipeline

import (
	"time"

	"perclst/lib/cli"
	"perclst/lib/spawn"
)

// Result is how a run ended.
type Result struct {
	Type       string      `json:"type"`
	Status     string      `json:"status"`
	RunID      string      `json:"run_id"`
	Content    string      `json:"content"` // the answer of the last agent that is no reviewer
	CostUSD    float64     `json:"cost_usd"`
	DurationMS int64       `json:"duration_ms"`
	Tasks      []TaskState `json:"tasks"`
	*cli.Error
}

func (r *Run) result(started time.Time, err error) *Result {
	result := &Result{
		Type: "result", Status: spawn.StatusOf(err), RunID: r.Record.ID, Content: r.lastAnswer(),
		CostUSD: r.Record.Cost(), DurationMS: time.Since(started).Milliseconds(), Tasks: r.States(),
	}
	if err != nil {
		result.Error = cli.AsError(err)
	}
	return result
}
