package main

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"os"
	"strconv"

	"perclst/lib/jsonline"
	"perclst/lib/overview"
	"perclst/lib/render"
	"perclst/lib/session"
	"perclst/lib/transcript"
)

type summarizeCommand struct {
	filterFlags
	output
}

func (c *summarizeCommand) run(a *app, _ []string) error {
	records, err := c.selected(a)
	if err != nil {
		return err
	}
	if a.json {
		return a.printStream(func(w io.Writer) error { return writeSummary(a, w, records) })
	}
	var rows [][]string
	sessions, stop := a.overview("reading sessions", records)
	total, err := sessions.Summarize(func(r *session.Record, row overview.Row) error {
		rows = append(rows, summaryCells(r.ShortID(), cmp.Or(r.Name, "-"), row.Stats))
		return nil
	})
	stop()
	if err != nil {
		return err
	}
	rows = append(rows, summaryCells("total", "-", total))
	header := []string{"ID", "NAME", "PROMPTS", "CALLS", "TOOLS", "IN", "OUT", "CACHE R", "CACHE W", "COST"}
	a.style.Width = max(a.style.Width, 100) // better wrapped than a figure cut short
	return a.style.Table(os.Stdout, header, rows)
}

// writeSummary writes each row while the next are being read.
func writeSummary(a *app, w io.Writer, records []*session.Record) error {
	out := bufio.NewWriterSize(w, 64<<10) // it keeps its first error for later writes and for Flush
	write := func(before string, value any) error {
		line, err := jsonline.Marshal(value)
		if err != nil {
			return err
		}
		_, _ = out.WriteString(before)
		_, err = out.Write(bytes.TrimSpace(line))
		return err
	}
	_, _ = out.WriteString(`{"sessions":[`)
	sessions, stop := a.overview("reading sessions", records)
	total, err := sessions.Summarize(func(r *session.Record, row overview.Row) error {
		if r == records[0] {
			return write("", row)
		}
		return write(",", row)
	})
	stop()
	if err != nil {
		return err
	}
	if err := write(`],"total":`, total); err != nil {
		return err
	}
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

func summaryCells(id, name string, s *transcript.Stats) []string {
	if s == nil {
		return []string{id, name, "no transcript"}
	}
	cells := []string{id, name}
	for _, n := range []int{
		s.Turns.Prompts, s.Turns.APICalls, s.Turns.ToolCalls,
		s.Tokens.Input, s.Tokens.Output, s.Tokens.CacheRead, s.Tokens.CacheCreation,
	} {
		cells = append(cells, strconv.Itoa(n))
	}
	return append(cells, render.CostOf(s))
}
