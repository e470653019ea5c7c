package transcript

import (
	"cmp"
	"maps"
	"math/rand/v2"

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

func (c *Counter) count(r *record) {
	if r.kind == side {
		if r.is("cost-state") && r.cost != nil && !r.sidechain {
			c.cost = new(r.cost.Float())
		}
		return
	}
	self := r.self
	if self == 0 {
		self = id(rand.Uint64())
	}
	if _, repeated := c.records[self]; repeated {
		return
	}
	counted := r.kind
	if r.sidechain {
		counted = other
	}
	c.records[self] = counted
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

// Count counts a transcript and its subagents' files.
func (f *File) Count() (*Counter, error) {
	c := NewCounter(f.likelyLines())
	return c, f.eachWithSubagents(func(_ *line, r *record, _ bool) { c.count(r) })
}
