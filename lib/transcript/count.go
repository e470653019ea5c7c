package transcript

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"time"

	"perclst/lib/claude"
)

// Counter counts records. It goes by their ids, so what is repeated in a file,
// or shared by the sessions that are added together, counts once.
type Counter struct {
	records map[id]kind // a subagent's are all "other"
	replies map[id]apiCall
	calls   map[id]toolCall
	results map[id]toolResult
	names   map[string]string // each model's and tool's name is stored once

	context     int
	cost        *float64
	inherited   bool // claude forked it, so its cost includes its parent's
	first, last int64
}

type apiCall struct {
	model              string
	tokens             claude.Tokens
	subagent, finished bool
}

type toolCall struct {
	name     string
	subagent bool
}

type toolResult struct {
	size              int
	subagent, isError bool
}

// NewCounter returns an empty Counter with room for about that many records.
func NewCounter(records int) *Counter {
	return &Counter{
		records: make(map[id]kind, records), replies: make(map[id]apiCall, records/4), calls: make(map[id]toolCall, records/4),
		results: make(map[id]toolResult, records/4), names: map[string]string{},
	}
}

func (c *Counter) name(value raw) string {
	name, known := c.names[string(value)]
	if !known {
		name = value.String()
		c.names[string(value)] = name
	}
	return name
}

// count reports whether the record is new.
func (c *Counter) count(r *record) bool {
	if r.kind == side {
		if r.is("cost-state") && r.cost != nil && !r.sidechain {
			c.cost = new(r.cost.Float())
		}
		return true
	}
	self := r.self
	if self == 0 {
		self = id(rand.Uint64())
	}
	if _, repeated := c.records[self]; repeated {
		return false
	}
	if c.records[self] = r.kind; r.sidechain {
		c.records[self] = other
	}
	c.span(r.at, r.at)
	if r.kind == reply && !r.synthetic() {
		c.replies[cmp.Or(r.replyID(), self)] = apiCall{c.name(r.model), r.usage, r.sidechain, r.finished}
		if c.inherited = c.inherited || r.inherited; !r.sidechain {
			c.context = r.usage.Context()
		}
	}
	for i := range r.blocks {
		switch b := &r.blocks[i]; {
		case r.kind == reply && b.is("tool_use"):
			c.calls[idOf(b.id)] = toolCall{c.name(b.name), r.sidechain}
		case r.kind == result && b.is("tool_result"):
			call := idOf(b.id)
			c.results[call] = toolResult{len(b.content), r.sidechain, b.isError || c.results[call].isError}
		}
	}
	return true
}

func (c *Counter) span(first, last int64) {
	if first != 0 {
		c.first, c.last = min(cmp.Or(c.first, first), first), max(c.last, last)
	}
}

// Add counts another session too. The cost stays unknown once one part of it
// might be counted twice.
func (c *Counter) Add(other *Counter) {
	for self, k := range other.records {
		if k == prompt || k == queued || k == command || k == interruption || k == boundary { // the rest do not show in Stats
			c.records[self] = k
		}
	}
	maps.Copy(c.calls, other.calls)
	maps.Copy(c.results, other.results)
	for reply, call := range other.replies {
		if call.tokens.Output >= c.replies[reply].tokens.Output { // a fork may have been made in mid-reply
			c.replies[reply] = call
		}
	}
	if other.last > c.last {
		c.context = other.context
	}
	c.span(other.first, other.last)
	c.inherited = c.inherited || other.inherited && other.cost != nil
	switch {
	case c.inherited:
		c.cost = nil
	case c.cost == nil:
		c.cost = other.cost
	case other.cost != nil:
		c.cost = new(*c.cost + *other.cost)
	}
}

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

// Stats returns the figures so far.
func (c *Counter) Stats() *Stats {
	s := &Stats{
		Tools: map[string]int{}, Models: map[string]*Share{}, ErrorsByTool: map[string]int{},
		CostUSD: c.cost, StartedAt: timeOf(c.first), EndedAt: timeOf(c.last), DurationMS: c.last - c.first,
	}
	s.Tokens.Context, s.Subagents.Tools = c.context, map[string]int{}
	var kinds [boundary + 1]int
	for _, k := range c.records {
		kinds[k]++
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
	for _, call := range c.calls {
		if s.Tools[call.name]++; call.subagent {
			s.Subagents.ToolCalls++
			s.Subagents.Tools[call.name]++
		}
	}
	for call, outcome := range c.results {
		if !outcome.isError {
			continue
		}
		s.ToolErrors++
		if s.ErrorsByTool[cmp.Or(c.calls[call].name, "unknown")]++; outcome.subagent {
			s.Subagents.ToolErrors++
		}
	}
	if sent := claude.Tokens(s.Tokens.Totals).Context(); sent > 0 {
		s.CacheHitRate = float64(s.Tokens.CacheRead) / float64(sent)
	}
	return s
}

// Count counts a transcript and its subagents' files.
func (f *File) Count() (*Counter, error) {
	c := NewCounter(f.likelyLines())
	return c, f.eachWithSubagents(func(_ *line, r *record, _ bool) { c.count(r) })
}
