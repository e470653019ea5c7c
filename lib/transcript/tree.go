package transcript

import (
	"cmp"
	"slices"
	"time"

	"perclst/lib/claude"
)

// node is what is remembered of a line. It holds no pointer, which spares the garbage collector.
type node struct {
	offset                int64
	at                    int64 // Unix milliseconds; 0 if unknown
	self, parent          id
	reply, agent          id
	number, length        int32
	sessionAt, sessionEnd int32 // the sessionId's value in the line
	context               int32
	turn                  int32 // counted from the oldest; -1 if the record is not in the live conversation
	kind                  kind
	sidechain             bool
	manual                bool // a compaction that the user asked for
	callsTool             bool
	says                  bool // has text
	writes                bool // calls a tool that changes a file, or reports that a call failed
}

// Tree is the shape of a transcript: which records make the conversation that
// claude would resume, and which turn each belongs to.
type Tree struct {
	file  *File
	nodes []node
	index map[id]int
	// turns holds each turn's nodes in file order, oldest turn first.
	turns [][]int
	// headless says that the oldest turn is what came before the first prompt.
	headless  bool
	sidechain bool // it is a subagent's own file

	pinned   id // the leaf that the last last-prompt names, if nothing came after it
	explicit bool
}

// bookkeeping is the side records that describe a whole session, and so are wrong for a part of it.
var bookkeeping = []string{
	"queue-operation", "last-prompt", "custom-title", "agent-name", "ai-title", "tag", "summary", "cost-state", "mode", "permission-mode",
	"tools-used", "atis-latch", "file-history-snapshot", "file-history-delta", "api-request", "api-request-blob", "api-request-shape", "api-request-route",
}

// Tree reads the shape of f, which must stay open while the tree is used.
func (f *File) Tree() (*Tree, error) { return f.treeTo(0) }

func (f *File) treeTo(leaf id) (*Tree, error) {
	t, err := f.newTree()
	if err != nil {
		return nil, err
	}
	err = scan(f, parseRecord, func(l *line, r *record) error {
		t.add(l, r)
		return nil
	})
	t.settle(leaf)
	return t, err
}

func (f *File) newTree() (*Tree, error) {
	return &Tree{file: f, nodes: make([]node, 0, f.likelyLines()), index: make(map[id]int, f.likelyLines())}, f.spool()
}

func (t *Tree) add(l *line, r *record) {
	n := node{
		number: int32(l.number), offset: l.offset, length: int32(len(l.bytes)), turn: -1,
		self: r.self, parent: cmp.Or(idOf(r.parent), idOf(r.logicalParent)), agent: idOf(r.agentID),
		at: r.at, kind: r.kind, sidechain: r.sidechain, manual: r.manual, says: r.content != nil,
	}
	if r.sessionID != nil {
		n.sessionAt = int32(offsetIn(l.bytes, r.sessionID))
		n.sessionEnd = n.sessionAt + int32(len(r.sessionID))
	}
	if r.kind == side {
		if r.is("last-prompt") {
			t.pinned, t.explicit = idOf(r.leaf), r.explicit
		}
		if !slices.ContainsFunc(bookkeeping, r.is) {
			t.nodes = append(t.nodes, n)
		}
		return
	}
	if _, repeated := t.index[n.self]; repeated {
		return
	}
	if r.kind == reply && !r.synthetic() {
		n.reply, n.context = r.replyID(), int32(r.usage.Context())
	}
	for i := range r.blocks {
		b := &r.blocks[i]
		n.says, n.callsTool = n.says || b.is("text"), n.callsTool || b.is("tool_use")
		n.writes = n.writes || b.isError || claude.Writes(string(b.name.Inner()))
	}
	if n.isMessage() && !n.sidechain {
		t.pinned = 0
	}
	if n.self != 0 {
		t.index[n.self] = len(t.nodes)
	}
	t.nodes = append(t.nodes, n)
}

// offsetIn returns where part, which is a slice of whole, starts in it.
func offsetIn(whole, part []byte) int { return cap(whole) - cap(part) }

func (n *node) isMessage() bool { return n.kind >= prompt && n.kind <= reply && n.kind != queued }

func (n *node) time() time.Time { return timeOf(n.at) }

func (n *node) beginsTurn() bool { return n.kind == prompt || n.kind == command }

// parentOf returns the index of a node's parent, or -1. Claude bridges a missing
// parent to the record before it, and so does this.
func (t *Tree) parentOf(i int) int {
	n := &t.nodes[i]
	if i > 0 && n.parent != 0 && t.nodes[i-1].self == n.parent { // nearly always, and it saves the look-up
		return i - 1
	}
	if parent, found := t.index[n.parent]; found {
		return parent
	}
	if n.parent == 0 && n.self != 0 {
		return -1
	}
	return t.previous(i)
}

func (t *Tree) previous(i int) int {
	for before := i - 1; before >= 0; before-- {
		if n := &t.nodes[before]; n.kind != side && n.sidechain == t.nodes[i].sidechain {
			return before
		}
	}
	return -1
}

// leaf returns the record that claude would resume from, or -1.
func (t *Tree) leaf() int {
	if pinned, found := t.index[t.pinned]; found && !t.nodes[pinned].sidechain &&
		(t.explicit || !slices.ContainsFunc(t.nodes, func(n node) bool { return n.parent == t.pinned })) {
		return pinned
	}
	last := -1
	for i := range t.nodes {
		// The last message of the main thread; in a subagent's own file, its last.
		if n := &t.nodes[i]; n.isMessage() && (!n.sidechain || last < 0 || t.nodes[last].sidechain) {
			last = i
		}
	}
	for i := last + 1; last >= 0 && i < len(t.nodes); i++ {
		if n := &t.nodes[i]; n.kind != side && n.parent == t.nodes[last].self {
			last = i
		}
	}
	return last
}

// chain returns the leaf and its ancestors, oldest first.
func (t *Tree) chain(leaf int) []int {
	var chain []int
	visited := make([]bool, len(t.nodes))
	for i := leaf; i >= 0 && !visited[i]; {
		chain, visited[i] = append(chain, i), true
		next := t.parentOf(i)
		if next >= 0 && visited[next] { // a logical parent can be a record that the compaction carried over
			next = t.previous(i)
		}
		i = next
	}
	slices.Reverse(chain)
	return chain
}

// settle assigns the records to turns, in the conversation that ends at the record leaf; 0 is the live one.
func (t *Tree) settle(leaf id) {
	last, found := t.index[leaf]
	if !found {
		last = t.leaf()
	}
	chain := t.chain(last)
	turn := int32(0)
	begun := false // the current turn has a prompt or a reply
	replies := make(map[id]int32, len(chain)/4)
	for position, i := range chain {
		n := &t.nodes[i]
		if n.beginsTurn() && begun {
			turn++
			for _, lead := range chain[t.leadIn(chain, position):position] {
				t.nodes[lead].turn = turn
			}
		}
		if !begun && (n.kind == reply || n.kind == summary && !t.nodes[chain[max(position-1, 0)]].manual) {
			t.headless, begun = true, true
		}
		if n.turn, begun = turn, begun || n.beginsTurn(); n.reply != 0 {
			replies[n.reply] = turn
		}
	}
	if !begun {
		return
	}
	t.turns, t.sidechain = make([][]int, turn+1), t.nodes[last].sidechain
	current, adopted := int32(0), make([]bool, len(t.nodes))
	for i := range t.nodes {
		n := &t.nodes[i]
		if n.turn >= 0 {
			current = n.turn
		} else {
			n.turn = t.adopt(i, current, replies, adopted)
		}
		if n.turn >= 0 && (!found || i <= last || n.kind == result) {
			t.turns[n.turn] = append(t.turns[n.turn], i)
		}
	}
}

// leadIn returns where the turn starts whose prompt is at position. A command's
// caveat is written before it, and so is the whole compaction that /compact makes.
func (t *Tree) leadIn(chain []int, position int) int {
	at := func(back int) *node { return &t.nodes[chain[max(position-back, 0)]] }
	if at(0).kind != command {
		return position
	}
	back := 0
	if at(1).kind == injected && at(2).kind != command {
		back = 1
	}
	if at(back+1).kind == summary && at(back+2).manual {
		back += 2
	}
	return max(position-back, 0)
}

// adopt returns the turn of a record that is no ancestor of the leaf, or -1.
// Parallel tool calls fork the tree, and claude puts those forks back when it loads.
func (t *Tree) adopt(i int, current int32, replies map[id]int32, adopted []bool) int32 {
	n := &t.nodes[i]
	if turn, live := replies[n.reply]; live {
		return turn
	}
	if n.kind == side || n.sidechain {
		return current
	}
	p, found := t.index[n.parent]
	if !found || t.nodes[p].turn < 0 {
		return -1
	}
	ofACall := t.nodes[p].kind == result || t.nodes[p].callsTool || adopted[p] // such as a hook's context
	if n.kind == result || n.kind == progress || n.kind == other || n.kind == attachment && ofACall {
		adopted[i] = ofACall
		return t.nodes[p].turn
	}
	return -1
}

// Len is the number of turns, counting what came before the first prompt as one.
func (t *Tree) Len() int { return len(t.turns) }

// Rewindable is the number of turns that a person began.
func (t *Tree) Rewindable() int {
	if t.headless {
		return len(t.turns) - 1
	}
	return len(t.turns)
}

// nodesOf returns the nodes of the turn with this index, 0 being the newest.
func (t *Tree) nodesOf(index int) []int { return t.turns[len(t.turns)-1-index] }

// UsesTools reports whether a tool answered in the turn with this index.
func (t *Tree) UsesTools(index int) bool {
	return slices.ContainsFunc(t.nodesOf(index), func(i int) bool { return t.nodes[i].kind == result })
}
