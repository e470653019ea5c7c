package transcript

import (
	"bufio"
	"cmp"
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
	Tools []string `long:"tool" value-name:"NAME" description:"keep the calls of this tool and their results; may be repeated"`
	JQ    string   `long:"jq" value-name:"EXPR" description:"run this on each record that is kept; strings print raw"`
}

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
	parse := func(line []byte, r *filtered) error {
		if query == nil || c.Types != nil || c.Tools != nil { // else the query's own pass checks the line
			if err := parseRecord(line, &r.record); err != nil {
				return err
			}
		}
		r.out, r.failure = r.out[:0], nil
		r.wanted = (c.Types == nil || slices.ContainsFunc(c.Types, r.is)) && (c.Tools == nil || r.kind == reply || r.kind == result)
		if r.wanted && query != nil {
			if r.out, r.failure = query.Append(r.out, line); r.failure != nil && !fault.Is(r.failure, fault.InvalidInput) {
				return r.failure
			}
		}
		return nil
	}
	calls, failures := map[id]bool{}, 0
	var first error
	out := bufio.NewWriterSize(w, writeSize)
	err = scan(f, parse, func(l *line, r *filtered) error {
		if matches := c.Tools == nil || c.usesTool(&r.record, calls); !matches || !r.wanted {
			return nil
		}
		if query == nil {
			return writeLine(out, l.bytes)
		}
		if r.failure != nil {
			failures++
			first = cmp.Or(first, fmt.Errorf("%s: %w", f.where(l.number), r.failure))
		}
		_, err := out.Write(r.out)
		return err
	})
	if first != nil {
		first = fmt.Errorf("%w (it failed on %s)", first, text.Count(failures, "line"))
	}
	return cmp.Or(out.Flush(), err, first)
}

func (c *Filter) usesTool(r *record, calls map[id]bool) (uses bool) {
	for _, b := range r.blocks {
		if b.is("tool_use") && slices.Contains(c.Tools, b.name.String()) {
			calls[idOf(b.id)] = true
		}
		uses = uses || calls[idOf(b.id)]
	}
	return uses
}
