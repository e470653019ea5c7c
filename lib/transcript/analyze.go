package transcript

import (
	"cmp"
	"slices"

	"perclst/lib/claude"
	"perclst/lib/text"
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

	call id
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
	counter := NewCounter(f.likelyLines())
	a := &Analysis{Tree: tree, ToolUses: make([]ToolUse, 0, f.likelyLines()/4), Growth: []TurnSize{}}
	err = f.eachWithSubagents(func(l *line, r *record, inMainFile bool) {
		if inMainFile {
			tree.add(l, r)
		}
		known := len(counter.calls)
		if counter.count(r); len(counter.calls) == known {
			return
		}
		for _, b := range r.blocks {
			if b.is("tool_use") {
				label := text.Head(claude.ToolLabel(counter.name(b.name), b.input), maxLabel)
				a.ToolUses = append(a.ToolUses, ToolUse{Label: label, Subagent: r.sidechain, call: idOf(b.id)})
			}
		}
	})
	if err != nil {
		return nil, err
	}
	a.Stats, a.LargestResults = counter.Stats(), []ToolUse{}
	for i := range a.ToolUses {
		use := &a.ToolUses[i]
		use.IsError, use.ResultBytes = counter.results[use.call].isError, counter.results[use.call].size
		at, _ := slices.BinarySearchFunc(a.LargestResults, use.ResultBytes, func(u ToolUse, size int) int { return cmp.Compare(size, u.ResultBytes) })
		if at < largestKept && use.ResultBytes > 0 {
			a.LargestResults = slices.Insert(a.LargestResults, at, *use)[:min(len(a.LargestResults)+1, largestKept)]
		}
	}
	tree.settle(0)
	for index := tree.Len() - 1; index >= 0; index-- {
		size := tree.measure(index)
		a.Growth, a.ActiveMS = append(a.Growth, size), a.ActiveMS+size.DurationMS
	}
	return a, nil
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
			size.APICalls, size.ContextTokens, lastReply = size.APICalls+1, int(n.context), n.reply
		}
		if began != 0 && (n.reply != 0 || n.kind == result) { // claude adds other lines on the next resume
			size.DurationMS = max(size.DurationMS, n.at-began)
		}
	}
	return size
}
