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
	index idList
	// turns holds each turn's nodes in file order, oldest turn first.
	turns [][]int
	// headless says that the oldest turn is what came before the first prompt.
	headless  bool
	sidechain bool // it is a subagent's own file

	pinned           id    // the leaf that the last last-prompt names, if nothing came after it
	pinnedAt         int32 // that last-prompt's line
	pinnedExplicitly bool  // the leaf holds even if it has children
}

// bookkeeping is the side records that describe a whole session, and so are wrong for a part of it.
var bookkeeping = []string{
	"queue-operation", "last-prompt", "custom-title", "agent-name", "ai-title", "tag", "summary", "cost-state",
	"mode", "permission-mode", "tools-used", "atis-latch", "file-history-snapshot", "file-history-delta",
	"api-request", "api-request-blob", "api-request-shape", "api-request-route",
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
	t.assignTurns(leaf)
	return t, err
}

func (f *File) newTree() (*Tree, error) {
	delayCollection()
	return &Tree{file: f, nodes: make([]node, 0, f.likelyLines())}, f.spool()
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
			t.pinned = idOf(r.leaf)
			t.pinnedAt = n.number
			t.pinnedExplicitly = r.explicit
		}
		if !slices.ContainsFunc(bookkeeping, r.is) {
			t.nodes = append(t.nodes, n)
		}
		return
	}
	if r.kind == reply && !r.synthetic() {
		n.reply = r.replyID()
		n.context = int32(r.usage.Context)
	}
	for i := range r.blocks {
		b := &r.blocks[i]
		n.says = n.says || b.is("text")
		n.callsTool = n.callsTool || b.is("tool_use")
		n.writes = n.writes || b.isError || claude.Writes(string(b.name.Inner()))
	}
	t.nodes = append(t.nodes, n)
}

// link indexes the records, and drops those that repeat an earlier one. It is called once all are read.
func (t *Tree) link() {
	t.index.reset(len(t.nodes))
	kept := t.nodes[:0]
	for i := range t.nodes {
		n := &t.nodes[i]
		name := n.self
		if n.kind == side {
			name = 0 // nothing descends from it
		}
		if _, isNew := t.index.add(name); !isNew {
			continue
		}
		if n.isMessage() && !n.sidechain && n.number > t.pinnedAt {
			t.pinned = 0
		}
		kept = append(kept, *n)
	}
	t.nodes = kept
}

// offsetIn returns where part, which is a slice of whole, starts in it.
func offsetIn(whole, part []byte) int { return cap(whole) - cap(part) }

func (n *node) isMessage() bool { return n.kind >= prompt && n.kind <= reply && n.kind != queued }

func (n *node) time() time.Time { return timeOf(n.at) }

func (n *node) beginsTurn() bool { return n.kind == prompt || n.kind == command }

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
