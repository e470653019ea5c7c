package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"perclst/lib/overview"
	"perclst/lib/render"
	"perclst/lib/session"
	"perclst/lib/transcript"
)

// progress shows on a terminal how far done has come, once the work has proved long. Call stop before printing.
func (a *app) progress(what string, total int64) (done *atomic.Int64, stop func()) {
	done = new(atomic.Int64)
	if !a.Log.Plain {
		return done, func() {}
	}
	started := time.Now()
	screen := render.NewScreen(func(int, int) []string {
		if time.Since(started) < 300*time.Millisecond {
			return nil
		}
		if total <= 0 {
			return []string{render.Spinner() + " " + what}
		}
		return []string{fmt.Sprintf("%s %s: %d%%", render.Spinner(), what, min(100, 100*done.Load()/total))}
	})
	a.Log.Out = screen.Writer(os.Stderr)
	return done, screen.Close
}

// overview prepares to read many sessions, showing progress. Call stop before printing.
func (a *app) overview(what string, records []*session.Record) (sessions overview.Sessions, stop func()) {
	done, stop := a.progress(what, int64(len(records)))
	return overview.Sessions{Store: a.Store, Records: records, Log: a.Log, Done: done}, stop
}

// read opens a session's transcript and makes one pass over it. The file stays open for the rest of the command.
func read[T any](a *app, reference string, pass func(*transcript.File) (T, error)) (*session.Record, T, error) {
	var value T
	record, err := a.session(reference)
	if err != nil {
		return nil, value, err
	}
	f, err := a.Store.OpenTranscript(record)
	if err != nil {
		return nil, value, err
	}
	done, stop := a.progress("reading", f.Size)
	defer stop()
	f.Progress = done
	value, err = pass(f)
	return record, value, err
}
