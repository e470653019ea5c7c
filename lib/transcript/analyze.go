package transcript

import (
	"cmp"
	"slices"
	"sync"
)

const (
	maxLabel    = 200
	largestKept = 5
)

// Analysis is a session's figures, and where its time and context went.
type Analysis struct {
	*Stats
	ActiveMS       int64      `json:"active_ms"` // the turns' time, without the pauses between them
	ToolUses       []ToolUse  `json:"tool_uses"`
	LargestResults []ToolUse  `json:"largest_results"`
	Growth         []TurnSize `json:"context_by_turn"`
	Tree           *Tree      `json:"-"`
}

// ToolUse is one tool call.
type ToolUse struct {
	Label       string `json:"label"`
	IsError     bool   `json:"is_error"`
	ResultBytes int    `json:"result_bytes"`
	Subagent    bool   `json:"subagent,omitempty"`
}

// TurnSize is how large the context was at the end of a turn, and how long the turn took.
type TurnSize struct {
	Index         int   `json:"index"`
	ContextTokens int   `json:"context_tokens"`
	APICalls      int   `json:"api_calls"`
	DurationMS    int64 `json:"duration_ms"`
	Compacted     bool  `json:"compacted"`
}

// Analyze reads f and its subagents' files once.
func (f *File) Analyze() (*Analysis, error) {
	tree, err := f.newTree()
	if err != nil {
		return nil, err
	}
	counter := f.newCounter(true)
	err = f.eachWithSubagents(func(l *line, r *record, inMainFile bool) {
		counter.count(r)
		if inMainFile {
			tree.add(l, r)
		}
	})
	if err != nil {
		return nil, err
	}
	a := &Analysis{Tree: tree, Growth: []TurnSize{}}
	var counting sync.WaitGroup
	defer counting.Wait()
	counting.Go(func() {
		counts := counter.finish()
		a.Stats = counts.Stats()
		a.ToolUses = counts.toolUses()
		a.LargestResults = largest(a.ToolUses)
	})
	tree.assignTurns(0)
	for _, index := range tree.Indexes() {
		size := tree.measure(index)
		a.Growth = append(a.Growth, size)
		a.ActiveMS += size.DurationMS
	}
	return a, nil
}

func (c *Counts) toolUses() []ToolUse {
	var calls idList
	calls.reset(len(c.calls))
	uses := make([]ToolUse, len(c.calls))
	for i, call := range c.calls {
		calls.add(call.id)
		uses[i] = ToolUse{Label: call.label, Subagent: call.subagent}
	}
	for _, outcome := range c.results {
		if i, found := calls.find(outcome.id); found {
			uses[i].IsError = outcome.isError
			uses[i].ResultBytes = int(outcome.size)
		}
	}
	return uses
}

// largest returns the few calls that had the largest results, the largest first.
func largest(uses []ToolUse) []ToolUse {
	descending := func(u ToolUse, size int) int { return cmp.Compare(size, u.ResultBytes) }
	kept := []ToolUse{}
	for _, use := range uses {
		at, _ := slices.BinarySearchFunc(kept, use.ResultBytes, descending)
		if at < largestKept && use.ResultBytes > 0 {
			kept = slices.Insert(kept, at, use)[:min(len(kept)+1, largestKept)]
		}
	}
	return kept
}

func (t *Tree) measure(index int) TurnSize {
	size := TurnSize{Index: index}
	var began int64
	var lastReply id
	for _, i := range t.nodesOf(index) {
		n := &t.nodes[i]
		if n.sidechain != t.sidechain {
			continue
		}
		size.Compacted = size.Compacted || n.kind == boundary
		if began == 0 && n.isMessage() {
			began = n.at
		}
		if n.reply != 0 && n.reply != lastReply {
			size.APICalls++
			size.ContextTokens = int(n.context)
			lastReply = n.reply
		}
		if began != 0 && (n.reply != 0 || n.kind == result) { // claude adds other lines on the next resume
			size.DurationMS = max(size.DurationMS, n.at-began)
		}
	}
	return size
}
