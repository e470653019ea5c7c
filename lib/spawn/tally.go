package spawn

import (
	"time"

	"perclst/lib/claude"
	"perclst/lib/event"
)

// tally builds the Result from claude's messages.
type tally struct {
	result           event.Result
	earlier          claude.Spending // by the processes before this one
	lastReply        string
	resetsAt         time.Time
	authFailures     int
	subagentMessages int             // two for each tool call: its reply and its result
	calls            map[string]call // those that have no result yet
}

// call is a tool call, and the reply that made it.
type call struct{ tool, reply, parent string }

func (t *tally) beginProcess() {
	spent := claude.Spending{Tokens: t.result.Usage.Tokens, CostUSD: t.result.CostUSD}
	*t = tally{result: t.result, lastReply: t.lastReply, earlier: spent}
	t.result.MessageCount++ // the prompt
}

func (t *tally) reply(m claude.Reply) {
	if m.Parent != "" {
		return
	}
	t.authFailures = 0
	if m.Context == 0 || m.ID == t.lastReply {
		return
	}
	t.lastReply = m.ID
	t.result.MessageCount++
	t.result.Model = m.Model
	t.result.Usage.ContextTokens = m.Context
}

func (t *tally) open(block claude.Block, in claude.Reply) {
	if t.calls == nil {
		t.calls = map[string]call{}
	}
	t.calls[block.ID] = call{block.Name, in.ID, in.Parent}
}

// hasOpenCall reports whether an agent waits for a tool. parent is "" for the main agent.
func (t *tally) hasOpenCall(parent string) bool {
	for _, open := range t.calls {
		if open.parent == parent {
			return true
		}
	}
	return false
}

func (t *tally) close(id string) call {
	closed := t.calls[id]
	delete(t.calls, id)
	if closed.parent == "" {
		t.result.MessageCount++
	} else {
		t.subagentMessages += 2
	}
	return closed
}

// count adds a turn. A call that was held for a skill is no denial, though claude lists it as one.
func (t *tally) count(m claude.Result, held map[string]bool) {
	result := &t.result
	if m.Cumulative {
		result.Usage.Tokens = t.earlier.Tokens
		result.CostUSD = t.earlier.CostUSD
	}
	result.Usage.Add(m.Spent.Tokens)
	result.CostUSD += m.Spent.CostUSD
	if size := m.Window(result.Model); size > 0 {
		result.Usage.ContextSize = size
	}
	for _, denial := range m.Denials {
		if !held[denial.ToolUseID] {
			t.deny(denial)
		}
	}
}

func (t *tally) deny(denial event.Denial) {
	for _, known := range t.result.PermissionDenials {
		if known.ToolUseID == denial.ToolUseID {
			return
		}
	}
	t.result.PermissionDenials = append(t.result.PermissionDenials, denial)
}
