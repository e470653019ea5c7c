package transcript

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"

	"perclst/lib/jsonscan"
)

// Problem is something that makes claude lose part of a conversation, or the API refuse it.
type Problem struct {
	Line   int    `json:"line"`
	Code   string `json:"code"` // bad_line, broken_parent or lone_surrogate
	Detail string `json:"detail"`

	newParentLine int // for a broken parent, the line of the record to relink to; 0 for none
}

// Check lists the problems of f in line order.
func (f *File) Check() ([]Problem, error) {
	tree, err := f.newTree()
	if err != nil {
		return nil, err
	}
	problems := []Problem{}
	err = scanAll(f, parseRecord, func(l *line, r *record) error {
		if l.err != nil {
			problems = append(problems, Problem{Line: l.number, Code: "bad_line", Detail: l.err.Error()})
			return nil
		}
		r.logicalParent = nil // a fork leaves out what came before a compaction, and claude does not follow this link
		tree.add(l, r)
		if lone := loneSurrogates(l.bytes); lone != nil {
			detail := fmt.Sprintf("%s is half of a character", lone[0])
			problems = append(problems, Problem{Line: l.number, Code: "lone_surrogate", Detail: detail})
		}
		return nil
	})
	tree.link()
	problems = append(problems, tree.brokenLinks()...)
	slices.SortStableFunc(problems, func(a, b Problem) int { return a.Line - b.Line })
	return problems, err
}

// brokenLinks finds the records whose parent is missing, and those whose parents form a loop.
func (t *Tree) brokenLinks() (problems []Problem) {
	walk := make([]int, len(t.nodes)) // the walk that reached each node, from 1
	for i := range t.nodes {
		_, hasParent := t.index.find(t.nodes[i].parent)
		// The first record of a real file may name a parent that is not there.
		if !hasParent && t.nodes[i].parent != 0 && t.previous(i) >= 0 {
			problems = append(problems, t.brokenLink(i, "its parent is not in the file"))
		}
		at, found := i, true
		for found && walk[at] == 0 {
			walk[at] = i + 1
			at, found = t.index.find(t.nodes[at].parent)
		}
		if found && walk[at] == i+1 {
			problems = append(problems, t.brokenLink(t.earliestInLoop(at), "it is its own ancestor"))
		}
	}
	return problems
}

func (t *Tree) brokenLink(i int, detail string) Problem {
	problem := Problem{Line: int(t.nodes[i].number), Code: "broken_parent", Detail: detail}
	if before := t.previous(i); before >= 0 {
		problem.newParentLine = int(t.nodes[before].number)
	}
	return problem
}

// earliestInLoop returns the first record, in file order, of the loop of parents that start is in.
func (t *Tree) earliestInLoop(start int) int {
	earliest := start
	for at := t.parentOf(start); at != start; at = t.parentOf(at) {
		earliest = min(earliest, at)
	}
	return earliest
}

// loneSurrogates returns the \u escapes in valid JSON that are half of a pair.
func loneSurrogates(line []byte) (lone [][]byte) {
	if !bytes.Contains(line, []byte(`\ud`)) && !bytes.Contains(line, []byte(`\uD`)) {
		return nil
	}
	for {
		at := bytes.IndexByte(line, '\\')
		if at < 0 {
			return lone
		}
		line = line[at:]
		switch unit := jsonscan.UnicodeEscape(line); {
		case !utf16.IsSurrogate(unit):
			line = line[2:]
		case utf16.DecodeRune(unit, jsonscan.UnicodeEscape(line[6:])) != '\uFFFD':
			line = line[12:]
		default:
			lone = append(lone, line[:6])
			line = line[6:]
		}
	}
}

// Repair writes f without its problems, and returns them. A bad line is left
// out, and a record that lost its parent is linked to the one before it.
func (f *File) Repair(w io.Writer) ([]Problem, error) {
	problems, err := f.Check()
	if err != nil {
		return nil, err
	}
	null := []byte("null")
	newParents := map[int]int{}      // from a record's line to its new parent's
	uuids := map[int][]byte{0: null} // of the new parents, by line; each is filled in when its line is read
	for _, problem := range problems {
		if problem.Code == "broken_parent" {
			newParents[problem.Line] = problem.newParentLine
			uuids[problem.newParentLine] = null
		}
	}
	f.scanned = true // the bad lines are among the problems
	out := bufio.NewWriterSize(w, writeSize)
	err = scan(f, parseRecord, func(l *line, r *record) error {
		if uuids[l.number] != nil && r.uuid != nil {
			uuids[l.number] = bytes.Clone(r.uuid)
		}
		e := edits{line: l.bytes}
		if parent, broken := newParents[l.number]; broken {
			e.replace(r.parent, uuids[parent])
		}
		for _, escape := range loneSurrogates(l.bytes) {
			e.replace(escape, []byte(`\ufffd`))
		}
		e.removeBlocks(r.blocks, func(b *block) bool { return isThinking(b) && loneSurrogates(b.whole) != nil })
		return writeLine(out, e.apply())
	})
	return problems, flushAfter(out, err)
}
