package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strconv"

	"perclst/lib/batch"
	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/render"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type summarizeCommand struct {
	filterFlags
	output
}

type summaryRow struct {
	ID     string       `json:"id"`
	Name   *string      `json:"name"`
	Status event.Status `json:"status"`
	*transcript.Stats
	Error string `json:"error,omitempty"`

	counts *transcript.Counts
}

func (c *summarizeCommand) run(a *app, _ []string) error {
	records, err := c.selected(a)
	if err != nil {
		return err
	}
	if a.json {
		return a.printStream(func(w io.Writer) error { return writeSummary(a, w, records) })
	}
	var lines [][]string
	total, err := summarize(a, records, func(r *session.Record, row summaryRow) error {
		lines = append(lines, summaryCells(r.ShortID(), cmp.Or(r.Name, "-"), row.Stats))
		return nil
	})
	if err != nil {
		return err
	}
	a.style.Width = max(a.style.Width, 100) // better wrapped than a figure cut short
	return a.style.Table(os.Stdout, []string{"ID", "NAME", "PROMPTS", "CALLS", "TOOLS", "IN", "OUT", "CACHE R", "CACHE W", "COST"},
		append(lines, summaryCells("total", "-", total)))
}

// writeSummary writes each row while the next are being read.
func writeSummary(a *app, w io.Writer, records []*session.Record) error {
	out := bufio.NewWriterSize(w, 64<<10)
	write := func(before string, value any) error {
		line, err := jsonline.Marshal(value)
		_, writeErr := fmt.Fprintf(out, "%s%s", before, bytes.TrimSpace(line))
		return cmp.Or(err, writeErr)
	}
	fmt.Fprint(out, `{"sessions":[`)
	total, err := summarize(a, records, func(r *session.Record, row summaryRow) error {
		if r == records[0] {
			return write("", row)
		}
		return write(",", row)
	})
	if err != nil {
		return err
	}
	if err := write(`],"total":`, total); err != nil {
		return err
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// summarize gives use a row for each session, in order, and returns their total.
func summarize(a *app, records []*session.Record, use func(*session.Record, summaryRow) error) (*transcript.Stats, error) {
	var counted []*transcript.Counts
	done, stop := a.progress("reading sessions", int64(len(records)))
	defer stop()
	err := batch.Ordered(records, func(r *session.Record) (summaryRow, error) {
		row := summaryRow{ID: r.ID, Name: text.OrNull(r.Name), Status: r.Metadata.Status}
		f, err := a.Store.OpenTranscript(r)
		if err == nil {
			defer f.Close()
			f.Alone = len(records) > 1
			row.counts, err = f.Count()
		}
		if err != nil {
			row.Error = err.Error()
		} else {
			row.Stats = row.counts.Stats()
		}
		return row, nil
	}, func(r *session.Record, row summaryRow) error {
		if done.Add(1); row.Stats == nil {
			a.Log.Warn("transcript_not_read", "%s", row.Error)
		} else {
			counted = append(counted, row.counts)
		}
		return use(r, row)
	})
	return transcript.Sum(counted), err
}

func summaryCells(id, name string, s *transcript.Stats) []string {
	if s == nil {
		return []string{id, name, "no transcript"}
	}
	cells := []string{id, name}
	for _, n := range []int{s.Turns.Prompts, s.Turns.APICalls, s.Turns.ToolCalls, s.Tokens.Input, s.Tokens.Output, s.Tokens.CacheRead, s.Tokens.CacheCreation} {
		cells = append(cells, strconv.Itoa(n))
	}
	return append(cells, render.MaybeCost(s.CostUSD))
}
