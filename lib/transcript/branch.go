package transcript

import (
	"slices"
)

// parentOf returns the index of a node's parent, or -1. Claude bridges a missing
// parent to the record before it, and so does this.
func (t *Tree) parentOf(i int) int {
	n := &t.nodes[i]
	if i > 0 && n.parent != 0 && t.nodes[i-1].self == n.parent { // nearly always, and it saves the look-up
		return i - 1
	}
	if parent, found := t.index.find(n.parent); found {
		return parent
	}
	if n.parent == 0 && n.self != 0 {
		return -1
	}
	return t.previous(i)
}

// previous returns the record before i in the same thread, or -1.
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
	if pinned, found := t.index.find(t.pinned); found && !t.nodes[pinned].sidechain {
		isChild := func(n node) bool { return n.parent == t.pinned }
		if t.pinnedExplicitly || !slices.ContainsFunc(t.nodes, isChild) {
			return pinned
		}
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
	chain := make([]int, 0, len(t.nodes))
	visited := make([]bool, len(t.nodes))
	for i := leaf; i >= 0 && !visited[i]; {
		chain = append(chain, i)
		visited[i] = true
		next := t.parentOf(i)
		if next >= 0 && visited[next] { // a logical parent can be a record that the compaction carried over
			next = t.previous(i)
		}
		i = next
	}
	slices.Reverse(chain)
	return chain
}

// assignTurns sorts the records into the turns of the conversation that ends at the record leaf.
// A leaf of 0 stands for the conversation that claude would resume.
func (t *Tree) assignTurns(leaf id) {
	t.link()
	last, endsEarly := t.index.find(leaf)
	if !endsEarly {
		last = t.leaf()
	}
	turnCount, replies := t.numberChain(t.chain(last))
	if turnCount == 0 {
		return
	}
	t.turns = make([][]int, turnCount)
	t.sidechain = t.nodes[last].sidechain
	current := int32(0)
	adopted := make([]bool, len(t.nodes))
	for i := range t.nodes {
		n := &t.nodes[i]
		if n.turn >= 0 {
			current = n.turn
		} else {
			n.turn = t.adopt(i, current, replies, adopted)
		}
		if n.turn >= 0 && (!endsEarly || i <= last || n.kind == result) {
			t.turns[n.turn] = append(t.turns[n.turn], i)
		}
	}
}

// numberChain gives each record of the chain its turn. It returns the number of turns, and the turn of each reply.
func (t *Tree) numberChain(chain []int) (turnCount int, replies map[id]int32) {
	turn := int32(0)
	begun := false // the current turn has a prompt or a reply
	replies = make(map[id]int32, len(chain)/4)
	for position, i := range chain {
		n := &t.nodes[i]
		if n.beginsTurn() && begun {
			turn++
			for _, lead := range chain[t.leadIn(chain, position):position] {
				t.nodes[lead].turn = turn
			}
		}
		if !begun && (n.kind == reply || n.kind == summary && !t.nodes[chain[max(position-1, 0)]].manual) {
			t.headless = true
			begun = true
		}
		begun = begun || n.beginsTurn()
		n.turn = turn
		if n.reply != 0 {
			replies[n.reply] = turn
		}
	}
	if !begun {
		return 0, replies
	}
	return int(turn) + 1, replies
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
// It marks in adopted the records that follow from a tool call, so that their children are taken in too.
func (t *Tree) adopt(i int, current int32, replies map[id]int32, adopted []bool) int32 {
	n := &t.nodes[i]
	if turn, live := replies[n.reply]; live {
		return turn
	}
	if n.kind == side || n.sidechain {
		return current
	}
	p, found := t.index.find(n.parent)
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
