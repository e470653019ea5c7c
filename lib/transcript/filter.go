package transcript

import (
	"bufio"
	"fmt"
	"io"
	"slices"

	"perclst/lib/fault"
	"perclst/lib/jq"
	"perclst/lib/text"
)

// Filter selects records. Each kind of condition that is given must hold.
type Filter struct {
	Types []string `long:"type" value-name:"TYPE" description:"keep records of this type; may be repeated"`
	Tools []string `long:"tool" value-name:"NAME" description:"keep the calls of this tool and their results; may be repeated"` //nolint:lll // a tag cannot be wrapped
	JQ    string   `long:"jq" value-name:"EXPR" description:"run this on each record that is kept; strings print raw"`
}

// filtered is a record and what the filter made of it.
type filtered struct {
	record
	wanted  bool
	out     []byte
	failure error
}

// Write writes the selected records byte for byte, or what the expression makes
// of them. As in jq, an expression that fails on one line goes on to the next.
func (c *Filter) Write(w io.Writer, f *File) (err error) {
	var query *jq.Query
	if c.JQ != "" {
		if query, err = jq.Compile(c.JQ); err != nil {
			return err
		}
	}
	parse := func(line []byte, r *filtered) error { return c.apply(query, line, r) }
	calls := map[id]bool{} // of the wanted tools
	failures := 0
	var firstFailure error
	out := bufio.NewWriterSize(w, writeSize)
	err = scan(f, parse, func(l *line, r *filtered) error {
		if c.Tools != nil {
			c.noteCalls(&r.record, calls)
			if !slices.ContainsFunc(r.blocks, func(b block) bool { return calls[idOf(b.id)] }) {
				return nil
			}
		}
		if !r.wanted {
			return nil
		}
		if query == nil {
			return writeLine(out, l.bytes)
		}
		if r.failure != nil {
			failures++
			if firstFailure == nil {
				firstFailure = fmt.Errorf("%s: %w", f.where(l.number), r.failure)
			}
		}
		_, err := out.Write(r.out)
		return err
	})
	if err := flushAfter(out, err); err != nil {
		return err
	}
	if firstFailure != nil {
		return fmt.Errorf("%w (it failed on %s)", firstFailure, text.Count(failures, "line"))
	}
	return nil
}

// apply does the part of the filtering that needs no other line. It returns an error for a line that is no record.
func (c *Filter) apply(query *jq.Query, line []byte, r *filtered) error {
	if query == nil || c.Types != nil || c.Tools != nil { // else the query's own pass checks the line
		if err := parseRecord(line, &r.record); err != nil {
			return err
		}
	}
	r.out = r.out[:0]
	r.failure = nil
	hasType := c.Types == nil || slices.ContainsFunc(c.Types, r.is)
	r.wanted = hasType && (c.Tools == nil || r.kind == reply || r.kind == result)
	if !r.wanted || query == nil {
		return nil
	}
	r.out, r.failure = query.Append(r.out, line)
	if r.failure != nil && !fault.Is(r.failure, fault.InvalidInput) {
		return r.failure
	}
	return nil
}

// noteCalls adds to calls the record's calls of the wanted tools.
func (c *Filter) noteCalls(r *record, calls map[id]bool) {
	for _, b := range r.blocks {
		if b.is("tool_use") && slices.Contains(c.Tools, b.name.String()) {
			calls[idOf(b.id)] = true
		}
	}
}
