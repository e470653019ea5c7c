package main

import (
	"cmp"
	"os"
	"strconv"

	"perclst/lib/batch"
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
	ID     string  `json:"id"`
	Name   *string `json:"name"`
	Status string  `json:"status"`
	*transcript.Stats
	Error string `json:"error,omitempty"`

	counts *transcript.Counts
}

func (c *summarizeCommand) run(a *app, _ []string) error {
	records, err := c.selected(a)
	if err != nil {
		return err
	}
	var counted []*transcript.Counts
	rows := []summaryRow{}
	done, stop := a.progress("reading sessions", int64(len(records)))
	err = batch.Ordered(records, func(r *session.Record) (summaryRow, error) {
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
	}, func(_ *session.Record, row summaryRow) error {
		if done.Add(1); row.Stats == nil {
			a.Log.Warn("transcript_not_read", "%s", row.Error)
		} else {
			counted = append(counted, row.counts)
		}
		rows = append(rows, row)
		return nil
	})
	if stop(); err != nil {
		return err
	}
	total := transcript.Sum(counted).Stats()
	if a.json {
		return a.print(struct {
			Sessions []summaryRow      `json:"sessions"`
			Total    *transcript.Stats `json:"total"`
		}{rows, total})
	}
	a.style.Width = max(a.style.Width, 100) // better wrapped than a figure cut short
	var lines [][]string
	for i, row := range rows {
		lines = append(lines, summaryCells(records[i].ShortID(), cmp.Or(records[i].Name, "-"), row.Stats))
	}
	return a.style.Table(os.Stdout, []string{"ID", "NAME", "PROMPTS", "CALLS", "TOOLS", "IN", "OUT", "CACHE R", "CACHE W", "COST"},
		append(lines, summaryCells("total", "-", total)))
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
