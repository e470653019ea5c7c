package transcript

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"perclst/lib/claude"
	"perclst/lib/text"
)

// Counts is what a session's figures are made of. It goes by ids, so what is
// repeated in a file, or shared by the sessions of a Sum, is in it once.
type Counts struct {
	events  []event // those of the kinds that Stats shows
	replies []apiCall
	calls   []toolCall
	results []toolResult

	context     int
	cost        *float64
	inherited   bool // claude forked it, so its cost includes its parent's
	first, last int64
}

// origin names a thing, and says which of the counter's records it came from.
type origin struct {
	id       id
	record   int32
	subagent bool
}

func (o origin) from() origin { return o }

type event struct {
	origin
	at   int64
	kind kind
}

type apiCall struct {
	origin
	model               string
	tokens              claude.Tokens
	finished, inherited bool
}

type toolCall struct {
	origin
	name, label string
}

type toolResult struct {
	origin
	size    int32
	isError bool
}

// counter only appends while it reads. The file streams through the processor's
// caches, so a look-up costs several times as much then as it does afterwards.
type counter struct {
	Counts
	names  map[string]string // each model's and tool's name is stored once
	labels bool
}

func (f *File) newCounter() *counter {
	lines := f.roomForTables()
	return &counter{names: map[string]string{}, Counts: Counts{
		events: make([]event, 0, lines), replies: make([]apiCall, 0, lines/2), calls: make([]toolCall, 0, lines/4), results: make([]toolResult, 0, lines/4),
	}}
}

func (c *counter) name(value raw) string {
	name, known := c.names[string(value)]
	if !known {
		name = value.String()
		c.names[string(value)] = name
	}
	return name
}

func (c *counter) count(r *record) {
	if r.kind == side {
		if r.is("cost-state") && r.cost != nil && !r.sidechain {
			c.cost = new(r.cost.Float())
		}
		return
	}
	self, number := r.self, int32(len(c.events))
	if self == 0 {
		self = id(rand.Uint64())
	}
	named := func(name id) origin { return origin{name, number, r.sidechain} }
	c.events = append(c.events, event{named(self), r.at, r.kind})
	if r.kind == reply && !r.synthetic() {
		c.replies = append(c.replies, apiCall{named(cmp.Or(r.replyID(), self)), c.name(r.model), r.usage, r.finished, r.inherited})
	}
	for i := range r.blocks {
		switch b := &r.blocks[i]; {
		case r.kind == reply && b.is("tool_use"):
			call := toolCall{origin: named(idOf(b.id)), name: c.name(b.name)}
			if c.labels {
				call.label = text.Head(claude.ToolLabel(call.name, b.input), maxLabel)
			}
			c.calls = append(c.calls, call)
		case r.kind == result && b.is("tool_result"):
			c.results = append(c.results, toolResult{named(idOf(b.id)), int32(len(b.content)), b.isError})
		}
	}
}

// finish drops the records that repeat an earlier one, with all that came from them.
func (c *counter) finish() *Counts {
	counts := c.Counts
	counts.events = nil
	seen, repeated := make(map[id]struct{}, len(c.events)), make([]bool, len(c.events))
	for i, e := range c.events {
		known := len(seen)
		if seen[e.id] = struct{}{}; len(seen) == known {
			repeated[i] = true
			continue
		}
		counts.span(e.at, e.at)
		if k := e.kind; !e.subagent && (k == prompt || k == queued || k == command || k == interruption || k == boundary) {
			counts.events = append(counts.events, e)
		}
	}
	counts.replies, counts.calls, counts.results = without(repeated, c.replies), without(repeated, c.calls), without(repeated, c.results)
	for i := range counts.replies {
		call := &counts.replies[i]
		if counts.inherited = counts.inherited || call.inherited; !call.subagent {
			counts.context = call.tokens.Context()
		}
	}
	counts.replies = distinct(counts.replies, later) // only a reply's last line has its whole usage
	counts.calls = distinct(counts.calls, later)
	counts.results = distinct(counts.results, func(kept, repeat toolResult) toolResult {
		repeat.isError = repeat.isError || kept.isError
		return repeat
	})
	return &counts
}

type counted interface{ from() origin }

func without[T counted](records []bool, items []T) []T {
	return slices.DeleteFunc(items, func(item T) bool { return records[item.from().record] })
}

// distinct leaves one item for each id, where the first was.
func distinct[T counted](items []T, choose func(kept, repeat T) T) []T {
	places := make(map[id]int32, len(items))
	kept := items[:0]
	for _, item := range items {
		name := item.from().id
		if at, found := places[name]; found {
			kept[at] = choose(kept[at], item)
		} else {
			places[name], kept = int32(len(kept)), append(kept, item)
		}
	}
	return kept
}

func later[T any](_, repeat T) T { return repeat }

func (c *Counts) span(first, last int64) {
	if first != 0 {
		c.first, c.last = min(cmp.Or(c.first, first), first), max(c.last, last)
	}
}

// Count counts a transcript and its subagents' files.
func (f *File) Count() (*Counts, error) {
	c := f.newCounter()
	err := f.eachWithSubagents(func(_ *line, r *record, _ bool) { c.count(r) })
	return c.finish(), err
}
