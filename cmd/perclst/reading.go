package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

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

// read opens a session's transcript and makes one pass over it. The file stays open for the rest of the command.
func read[T any](a *app, reference string, pass func(*transcript.File) (T, error)) (record *session.Record, value T, err error) {
	if record, err = a.session(reference); err != nil {
		return nil, value, err
	}
	f, err := a.Store.OpenTranscript(record)
	if err != nil {
		return nil, value, err
	}
	var stop func()
	f.Progress, stop = a.progress("reading", f.Size)
	defer stop()
	value, err = pass(f)
	return record, value, err
}
