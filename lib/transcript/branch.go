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
	if pinned, found := t.index.find(t.pinned); found && !t.nodes[pinned].sidechain &&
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
	chain := make([]int, 0, len(t.nodes))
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
	t.link()
	last, found := t.index.find(leaf)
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
