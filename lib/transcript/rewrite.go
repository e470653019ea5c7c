package transcript

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"perclst/lib/jsonline"
)

// edits are changes to parts of one line. All else in it keeps its bytes and its order.
type edits struct {
	line []byte
	list []edit
}

type edit struct {
	start, end int
	with       []byte
}

// replace does nothing for a nil part.
func (e *edits) replace(part, with []byte) {
	if part != nil {
		start := offsetIn(e.line, part)
		e.list = append(e.list, edit{start, start + len(part), with})
	}
}

// removeBlocks takes blocks out of a message. The line stays even if none is
// left, so that its children keep their parent and its usage still counts.
func (e *edits) removeBlocks(blocks []block, unwanted func(*block) bool) {
	anyKept := false
	for i := range blocks {
		start := offsetIn(e.line, blocks[i].whole)
		end := start + len(blocks[i].whole)
		switch {
		case !unwanted(&blocks[i]):
			anyKept = true
			continue
		case anyKept: // with the comma before it
			start = offsetIn(e.line, blocks[i-1].whole) + len(blocks[i-1].whole)
		case i+1 < len(blocks): // with the comma after it
			end = offsetIn(e.line, blocks[i+1].whole)
		}
		e.list = append(e.list, edit{start, end, nil})
	}
}

// apply returns the edited line. An edit inside a part that another replaces is moot.
func (e *edits) apply() []byte {
	if len(e.list) == 0 {
		return e.line
	}
	slices.SortStableFunc(e.list, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var out []byte
	copied := 0
	for _, change := range e.list {
		if change.start >= copied {
			out = append(out, e.line[copied:change.start]...)
			out = append(out, change.with...)
			copied = change.end
		}
	}
	return append(out, e.line[copied:]...)
}

// rewrite writes each record as change edits it, unless change returns false. change is called on several at once.
func (f *File) rewrite(w io.Writer, change func(*record, *edits) bool) error {
	type rewritten struct {
		record
		out []byte
	}
	out := bufio.NewWriterSize(w, writeSize)
	err := scan(f, func(line []byte, r *rewritten) error {
		if err := parseRecord(line, &r.record); err != nil {
			return err
		}
		e := edits{line: line}
		r.out = nil
		if change(&r.record, &e) {
			r.out = e.apply()
		}
		return nil
	}, func(_ *line, r *rewritten) error { return writeLine(out, r.out) })
	return flushAfter(out, err)
}

// flushAfter writes out what was made before a pass ended with err, which may be nil.
// A failure to write comes first, since it may be what ended the pass.
func flushAfter(out *bufio.Writer, err error) error {
	if flushErr := out.Flush(); flushErr != nil {
		return flushErr
	}
	return err
}

// writeLine writes nothing for nil.
func writeLine(out *bufio.Writer, line []byte) error {
	if line == nil {
		return nil
	}
	_, _ = out.Write(line) // WriteByte returns the same error
	return out.WriteByte('\n')
}

// quote encodes text as a JSON string.
func quote(text string) []byte {
	encoded, _ := jsonline.Marshal(text) // a string always encodes
	return encoded[:len(encoded)-1]
}
