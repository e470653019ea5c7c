// Package overview reads the transcripts of many sessions at once, to search them or to count them.
// It also selects among the runs of all sessions and pipelines.
package overview

import (
	"regexp"
	"sync/atomic"

	"perclst/lib/batch"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// Sessions is the sessions to read. One whose transcript cannot be read is reported to Log, and hides no other.
type Sessions struct {
	Store   *session.Store
	Records []*session.Record
	Log     *fault.Log
	Done    *atomic.Int64 // counts those that have been read
}

// reading is what a pass over one transcript gave.
type reading[T any] struct {
	value T
	err   error
}

// readAll makes a pass over several transcripts at a time, and calls use in the order of the records.
func readAll[T any](
	s Sessions, pass func(*transcript.File) (T, error), use func(*session.Record, reading[T]) error,
) error {
	read := func(record *session.Record) (reading[T], error) {
		file, err := s.Store.OpenTranscript(record)
		if err != nil {
			return reading[T]{err: err}, nil
		}
		defer file.Close()
		file.Alone = len(s.Records) > 1 // the other processors have files of their own
		value, err := pass(file)
		return reading[T]{value, err}, nil
	}
	return batch.Ordered(s.Records, read, func(record *session.Record, got reading[T]) error {
		s.Done.Add(1)
		if got.err != nil {
			s.Log.Warn("transcript_not_read", "%v", got.err)
		}
		return use(record, got)
	})
}

// Hit is a match, and the session that it is in.
type Hit struct {
	SessionID string  `json:"session_id"`
	Name      *string `json:"name"`
	transcript.Match

	Record *session.Record `json:"-"`
}

// Search looks in prompts and answers, and with tools also in tool calls and their results.
func (s Sessions) Search(pattern *regexp.Regexp, tools bool) ([]Hit, error) {
	var hits []Hit
	search := func(file *transcript.File) ([]transcript.Match, error) { return file.Search(pattern, tools) }
	err := readAll(s, search, func(record *session.Record, got reading[[]transcript.Match]) error {
		for _, match := range got.value {
			hits = append(hits, Hit{SessionID: record.ID, Name: text.OrNull(record.Name), Match: match, Record: record})
		}
		return nil
	})
	return hits, err
}

// Row is one session's figures, or why it has none.
type Row struct {
	ID     string       `json:"id"`
	Name   *string      `json:"name"`
	Status event.Status `json:"status"`
	*transcript.Stats
	Error string `json:"error,omitempty"`
}

// tally is a transcript's counts, and the figures that are made from them while other files are being read.
type tally struct {
	counts *transcript.Counts
	stats  *transcript.Stats
}

func count(file *transcript.File) (tally, error) {
	counts, err := file.Count()
	if err != nil {
		return tally{}, err
	}
	return tally{counts, counts.Stats()}, nil
}

// Summarize gives use a row for each session, in order, and returns their total.
func (s Sessions) Summarize(use func(*session.Record, Row) error) (*transcript.Stats, error) {
	var counted []*transcript.Counts
	var live float64
	partial := false
	err := readAll(s, count, func(record *session.Record, got reading[tally]) error {
		row := Row{ID: record.ID, Name: text.OrNull(record.Name), Status: record.Metadata.Status}
		if got.err != nil {
			row.Error = got.err.Error()
			partial = true
			return use(record, row)
		}
		row.Stats = got.value.stats
		live += UpdateCost(s.Store, record, row.Stats)
		partial = partial || record.Running() || record.CostGap
		counted = append(counted, got.value.counts)
		return use(record, row)
	})
	if err != nil {
		return nil, err
	}
	total := transcript.Sum(counted)
	if total.CostUSD != nil {
		total.CostUSD = new(*total.CostUSD + live)
		total.CostPartial = total.CostPartial || partial
	}
	return total, nil
}
