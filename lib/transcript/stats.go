package transcript

import (
	"slices"
	"time"

	"perclst/lib/event"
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
	CostPartial   bool           `json:"cost_partial,omitempty"` // more was spent than CostUSD says
	StartedAt     time.Time      `json:"started_at,omitzero"`
	EndedAt       time.Time      `json:"ended_at,omitzero"`
	DurationMS    int64          `json:"duration_ms"`
}

// Totals is event.Tokens under the names that stats prints.
type Totals struct {
	Input         int `json:"input_total"`
	Output        int `json:"output_total"`
	CacheRead     int `json:"cache_read_total"`
	CacheCreation int `json:"cache_creation_total"`
}

// All is every token, in and out.
func (t Totals) All() int { return t.Input + t.Output + t.CacheRead + t.CacheCreation }

func (t *Totals) add(tokens event.Tokens) { (*event.Tokens)(t).Add(tokens) }

// Share is one model's or the subagents' part of the API calls.
type Share struct {
	APICalls int    `json:"api_calls"`
	Tokens   Totals `json:"tokens"`
}

func (s *Share) addCall(tokens event.Tokens) {
	s.APICalls++
	s.Tokens.add(tokens)
}

// HasUnpriced reports whether there are replies that no total of claude's follows.
func (c *Counts) HasUnpriced() bool {
	return slices.ContainsFunc(c.replies, func(call apiCall) bool { return call.unpriced })
}

// Stats returns the figures.
func (c *Counts) Stats() *Stats { return statsOf(c.overall, c) }

func statsOf(all overall, parts ...*Counts) *Stats {
	s := &Stats{
		Tools: map[string]int{}, Models: map[string]*Share{}, ErrorsByTool: map[string]int{},
		CostUSD: all.cost, StartedAt: timeOf(all.first), EndedAt: timeOf(all.last), DurationMS: all.last - all.first,
	}
	s.Tokens.Context = all.context
	s.Subagents.Tools = map[string]int{}
	failures := map[id]int{}
	for _, c := range parts {
		s.addEvents(c.events)
		s.addReplies(c.replies)
		s.addResults(c.results, failures)
	}
	for _, c := range parts { // a fork may hold the result of a call that its parent holds
		s.addCalls(c.calls, failures)
	}
	for _, n := range failures {
		s.ErrorsByTool["unknown"] += n
	}
	t := &s.Turns
	t.Total = t.Prompts + t.Commands + t.APICalls + t.ToolCalls + t.ToolResults
	if sent := event.Tokens(s.Tokens.Totals).Context(); sent > 0 {
		s.CacheHitRate = float64(s.Tokens.CacheRead) / float64(sent)
	}
	return s
}

func (s *Stats) addEvents(events []incident) {
	for _, e := range events {
		switch e.kind {
		case interruption:
			s.Interruptions++
		case boundary:
			s.Compactions++
		case command:
			s.Turns.Commands++
		default:
			s.Turns.Prompts++
		}
	}
}

func (s *Stats) addReplies(replies []apiCall) {
	s.Turns.APICalls += len(replies)
	for _, call := range replies {
		total := call.usage.Total()
		s.Tokens.add(total)
		if call.subagent {
			s.Subagents.addCall(total)
		}
		if call.unpriced && s.CostUSD != nil {
			s.CostPartial = true
		}
		if !call.finished {
			s.Unfinished++
		}
		s.addToModels(call)
	}
}

func (s *Stats) addToModels(call apiCall) {
	replier := s.ensureModel(call.model)
	replier.addCall(call.usage.Own)
	for _, pass := range call.usage.Others {
		if pass.Model == "" {
			replier.Tokens.add(pass.Tokens)
		} else {
			s.ensureModel(pass.Model).addCall(pass.Tokens)
		}
	}
}

func (s *Stats) ensureModel(name string) *Share {
	share := s.Models[name]
	if share == nil {
		share = new(Share)
		s.Models[name] = share
	}
	return share
}

// addResults notes in failures the calls that failed.
func (s *Stats) addResults(results []toolResult, failures map[id]int) {
	s.Turns.ToolResults += len(results)
	for _, outcome := range results {
		if !outcome.isError {
			continue
		}
		s.ToolErrors++
		failures[outcome.id]++
		if outcome.subagent {
			s.Subagents.ToolErrors++
		}
	}
}

// addCalls takes out of failures those that it can name.
func (s *Stats) addCalls(calls []toolCall, failures map[id]int) {
	s.Turns.ToolCalls += len(calls)
	for _, call := range calls {
		s.Tools[call.name]++
		if call.subagent {
			s.Subagents.ToolCalls++
			s.Subagents.Tools[call.name]++
		}
		if n := failures[call.id]; n > 0 && call.name != "" {
			s.ErrorsByTool[call.name] += n
			delete(failures, call.id)
		}
	}
}
