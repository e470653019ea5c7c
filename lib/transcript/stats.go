package transcript

import (
	"time"

	"perclst/lib/claude"
)

// Stats is the figures of a session. All but Subagents include the subagents.
type Stats struct {
	Turns struct {
		Prompts     int `json:"user_instructions"`
		Commands    int `json:"commands"`
		APICalls    int `json:"api_calls"`
		ToolCalls   int `json:"tool_calls"`
		ToolResults int `json:"tool_results"`
		Total       int `json:"total"`
	} `json:"turns_breakdown"`
	Tokens struct {
		Context int `json:"context_window"`
		Totals
	} `json:"tokens"`
	Tools     map[string]int    `json:"tools"`
	Models    map[string]*Share `json:"models"`
	Subagents struct {
		Share
		ToolCalls  int            `json:"tool_calls"`
		ToolErrors int            `json:"tool_errors"`
		Tools      map[string]int `json:"tools"`
	} `json:"subagents"`
	ToolErrors    int            `json:"tool_errors"`
	ErrorsByTool  map[string]int `json:"errors_by_tool"`
	Interruptions int            `json:"interruptions"`
	Compactions   int            `json:"compactions"`
	Unfinished    int            `json:"calls_without_stop_reason"` // their output may be recorded too low
	CacheHitRate  float64        `json:"cache_hit_rate"`
	CostUSD       *float64       `json:"cost_usd"`
	StartedAt     time.Time      `json:"started_at,omitzero"`
	EndedAt       time.Time      `json:"ended_at,omitzero"`
	DurationMS    int64          `json:"duration_ms"`
}

// Totals is claude.Tokens under the names that stats prints.
type Totals struct {
	Input         int `json:"input_total"`
	Output        int `json:"output_total"`
	CacheRead     int `json:"cache_read_total"`
	CacheCreation int `json:"cache_creation_total"`
}

// All is every token, in and out.
func (t Totals) All() int { return t.Input + t.Output + t.CacheRead + t.CacheCreation }

func (t *Totals) add(tokens claude.Tokens) { (*claude.Tokens)(t).Add(tokens) }

// Share is one model's or the subagents' part of the API calls.
type Share struct {
	APICalls int    `json:"api_calls"`
	Tokens   Totals `json:"tokens"`
}

func (s *Share) add(call apiCall) {
	s.APICalls++
	s.Tokens.add(call.tokens)
}

// Stats returns the figures.
func (c *Counts) Stats() *Stats {
	s := &Stats{
		Tools: map[string]int{}, Models: map[string]*Share{}, ErrorsByTool: map[string]int{},
		CostUSD: c.cost, StartedAt: timeOf(c.first), EndedAt: timeOf(c.last), DurationMS: c.last - c.first,
	}
	s.Tokens.Context, s.Subagents.Tools = c.context, map[string]int{}
	var kinds [boundary + 1]int
	for _, e := range c.events {
		kinds[e.kind]++
	}
	s.Interruptions, s.Compactions = kinds[interruption], kinds[boundary]
	t := &s.Turns
	t.Prompts, t.Commands, t.APICalls, t.ToolCalls, t.ToolResults = kinds[prompt]+kinds[queued], kinds[command], len(c.replies), len(c.calls), len(c.results)
	t.Total = t.Prompts + t.Commands + t.APICalls + t.ToolCalls + t.ToolResults
	for _, call := range c.replies {
		if s.Models[call.model] == nil {
			s.Models[call.model] = new(Share)
		}
		s.Models[call.model].add(call)
		if s.Tokens.add(call.tokens); call.subagent {
			s.Subagents.add(call)
		}
		if !call.finished {
			s.Unfinished++
		}
	}
	failures := map[id]int{}
	for _, outcome := range c.results {
		if !outcome.isError {
			continue
		}
		s.ToolErrors++
		if failures[outcome.id]++; outcome.subagent {
			s.Subagents.ToolErrors++
		}
	}
	for _, call := range c.calls {
		if s.Tools[call.name]++; call.subagent {
			s.Subagents.ToolCalls++
			s.Subagents.Tools[call.name]++
		}
		if n := failures[call.id]; n > 0 && call.name != "" {
			s.ErrorsByTool[call.name] += n
			delete(failures, call.id)
		}
	}
	for _, n := range failures {
		s.ErrorsByTool["unknown"] += n
	}
	if sent := claude.Tokens(s.Tokens.Totals).Context(); sent > 0 {
		s.CacheHitRate = float64(s.Tokens.CacheRead) / float64(sent)
	}
	return s
}
