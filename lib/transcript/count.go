package transcript

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"perclst/lib/claude"
	"perclst/lib/text"
)

// maxCost is the size from which a cost counts as unknown. Such costs could add up to infinity, which JSON lacks.
const maxCost = 1e15

// Counts is what a session's figures are made of. It goes by ids, so what is
// repeated in a file, or shared by the sessions of a Sum, is in it once.
type Counts struct {
	events  []incident // those of the kinds that Stats shows
	replies []apiCall
	calls   []toolCall
	results []toolResult
	overall
}

// overall holds the figures that describe a whole session.
type overall struct {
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

type incident struct {
	origin
	at   int64
	kind kind
}

type apiCall struct {
	origin
	model               string
	usage               claude.CallUsage
	finished, inherited bool
	unpriced            bool // no total of claude's follows it, so its run is going on or was killed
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

// counter collects the Counts of one session. It only appends while it reads, and finish drops the repeats:
// while the file streams through the processor's caches, a look-up costs several times as much.
type counter struct {
	Counts
	names  map[string]string // each model's and tool's name is stored once
	labels bool
	priced int // how many of the replies markPriced has seen
	seen   idList
}

// counters lets one counter's memory serve session after session.
var counters = sync.Pool{New: func() any { return &counter{names: map[string]string{}} }}

func (f *File) newCounter(labels bool) *counter {
	delayCollection()
	lines := f.likelyLines()
	c := counters.Get().(*counter)
	c.labels = labels
	c.priced = 0
	c.Counts = Counts{
		events:  emptied(c.events, lines),
		replies: emptied(c.replies, lines/2),
		calls:   emptied(c.calls, lines/4),
		results: emptied(c.results, lines/4),
	}
	return c
}

// emptied returns an empty list with room for n. Unlike slices.Grow, it touches no memory that goes unused.
func emptied[T any](list []T, n int) []T {
	if cap(list) < n {
		return make([]T, 0, n)
	}
	return list[:0]
}

// intern returns the text of a name, storing it the first time that it is seen.
func (c *counter) intern(value raw) string {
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
			c.cost = nil
			if usd := r.cost.Float(); math.Abs(usd) < maxCost {
				c.cost = &usd
			}
			c.markPriced()
		}
		return
	}
	number := int32(len(c.events))
	named := func(name id) origin { return origin{name, number, r.sidechain} }
	c.events = append(c.events, incident{named(r.self), r.at, r.kind})
	if r.kind == reply && !r.synthetic() {
		c.replies = append(c.replies, apiCall{
			origin: named(r.replyID()), model: c.intern(r.model), usage: r.usage,
			finished: r.finished, inherited: r.inherited, unpriced: !r.sidechain,
		})
	}
	for i := range r.blocks {
		switch b := &r.blocks[i]; {
		case r.kind == reply && b.is("tool_use"):
			call := toolCall{origin: named(idOf(b.id)), name: c.intern(b.name)}
			if c.labels {
				call.label = text.Head(claude.ToolLabel(call.name, b.input), maxLabel)
			}
			c.calls = append(c.calls, call)
		case r.kind == result && b.is("tool_result"):
			c.results = append(c.results, toolResult{named(idOf(b.id)), int32(len(b.content)), b.isError})
		}
	}
}

// markPriced notes that claude's total covers the replies so far.
func (c *counter) markPriced() {
	for ; c.priced < len(c.replies); c.priced++ {
		c.replies[c.priced].unpriced = false
	}
}

// finish drops the records that repeat an earlier one, with all that came from them.
func (c *counter) finish() *Counts {
	counts := c.Counts
	counts.events = nil
	repeated := make([]bool, len(c.events))
	c.seen.reset(len(c.events))
	for i, e := range c.events {
		if _, isNew := c.seen.add(e.id); !isNew {
			repeated[i] = true
			continue
		}
		counts.widenSpan(e.at, e.at)
		if !e.subagent && e.kind.isShownInStats() {
			counts.events = append(counts.events, e)
		}
	}
	counts.replies = without(repeated, c.replies)
	counts.calls = without(repeated, c.calls)
	counts.results = without(repeated, c.results)
	for i := range counts.replies {
		call := &counts.replies[i]
		counts.inherited = counts.inherited || call.inherited
		if !call.subagent {
			counts.context = call.usage.Context
		}
	}
	dropRepeats(&c.seen, []*[]apiCall{&counts.replies}, func(kept, repeat *apiCall) {
		*kept = *repeat // only a reply's last line has its whole usage
	})
	dropRepeats(&c.seen, []*[]toolCall{&counts.calls}, nil)
	dropRepeats(&c.seen, []*[]toolResult{&counts.results}, func(kept, repeat *toolResult) {
		kept.size = repeat.size
		kept.isError = kept.isError || repeat.isError
	})
	return &counts
}

func (k kind) isShownInStats() bool {
	return k == prompt || k == queued || k == command || k == interruption || k == boundary
}

type counted interface{ from() origin }

// without removes the items that came from the marked records.
func without[T counted](records []bool, items []T) []T {
	return slices.DeleteFunc(items, func(item T) bool { return records[item.from().record] })
}

// dropRepeats leaves each id once in all the lists, where it first was. merge, if not nil, is given each repeat.
func dropRepeats[T counted](seen *idList, lists []*[]T, merge func(kept, repeat *T)) {
	total := 0
	for _, list := range lists {
		total += len(*list)
	}
	seen.reset(total)
	var firsts []*T
	if merge != nil {
		firsts = make([]*T, total)
	}
	for _, list := range lists {
		items, kept := *list, 0
		for i := range items {
			switch at, isNew := seen.add(items[i].from().id); {
			case isNew:
				items[kept] = items[i]
				if merge != nil {
					firsts[at] = &items[kept]
				}
				kept++
			case merge != nil:
				merge(firsts[at], &items[i])
			}
		}
		*list = items[:kept]
	}
}

// widenSpan makes the session's time take in the time from first to last. A first of 0 is unknown.
func (c *overall) widenSpan(first, last int64) {
	if first != 0 {
		c.first = min(cmp.Or(c.first, first), first)
		c.last = max(c.last, last)
	}
}

// Count counts a transcript and its subagents' files.
func (f *File) Count() (*Counts, error) {
	c := f.newCounter(false)
	defer counters.Put(c)
	err := f.eachWithSubagents(func(_ *line, r *record, _ bool) { c.count(r) })
	counts := c.finish()
	// The counter's own lists go on to serve the next session.
	counts.replies = slices.Clone(counts.replies)
	counts.calls = slices.Clone(counts.calls)
	counts.results = slices.Clone(counts.results)
	return counts, err
}
