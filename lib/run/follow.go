package run

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"perclst/lib/fault"
	"perclst/lib/proc"
)

// PollTime is how long a watcher waits before it looks at a run again.
const PollTime = 50 * time.Millisecond

// pause waits for PollTime, or returns why ctx ended.
func pause(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(PollTime):
		return nil
	}
}

// Reader reads the log of a run, which may still be growing. Each line that it gives out is valid JSON.
type Reader struct {
	target  Target
	warn    *fault.Log
	file    *os.File
	lines   *bufio.Reader
	partial []byte // a line whose end has not been written yet
}

// Open returns a Reader at the start of the last run. A detached run's warnings go to warn when it has ended.
func (t Target) Open(warn *fault.Log) (*Reader, error) {
	file, err := os.Open(t.log().EventsPath())
	if errors.Is(err, os.ErrNotExist) {
		return nil, fault.Errorf(fault.NotFound, "no run of %s is on record", t.ID)
	}
	if err != nil {
		return nil, err
	}
	return &Reader{target: t, warn: warn, file: file, lines: bufio.NewReader(file)}, nil
}

// Close releases the log.
func (r *Reader) Close() { r.file.Close() }

// CatchUp gives use the events that are new since the last call. If the
// run has ended, its result comes last, and the Reader has no more to give.
func (r *Reader) CatchUp(use func(line []byte) error) (ended bool, err error) {
	ended = !r.target.Running() // asked first, so that the last events of a run that ends meanwhile are not missed
	if err := r.readEvents(use); err != nil {
		return false, err
	}
	if !ended {
		return false, nil
	}
	log := r.target.log()
	warnings, _ := os.ReadFile(log.StderrPath())                  // only a detached run has any
	_, _ = (&proc.Stderr{OnMessage: r.warn.Send}).Write(warnings) // it never fails
	result, _ := log.Result()                                     // a failed run is no failure of its reader
	if result == nil {
		return true, nil
	}
	return true, use(result)
}

// Follow gives use each event as it comes, and then the result.
func (r *Reader) Follow(ctx context.Context, use func(line []byte) error) error {
	return FollowAll(ctx, []*Reader{r}, func(_ int, line []byte) error { return use(line) })
}

// FollowAll follows several runs at once, until all have ended. It gives use the index of each line's reader.
func FollowAll(ctx context.Context, readers []*Reader, use func(index int, line []byte) error) error {
	ended := make([]bool, len(readers))
	for {
		for i, reader := range readers {
			if ended[i] {
				continue
			}
			var err error
			ended[i], err = reader.CatchUp(func(line []byte) error { return use(i, line) })
			if err != nil {
				return err
			}
		}
		if !slices.Contains(ended, false) {
			return nil
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
}

func (r *Reader) readEvents(use func(line []byte) error) error {
	for {
		piece, err := r.lines.ReadBytes('\n')
		r.partial = append(r.partial, piece...)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		line := r.partial
		r.partial = nil
		if !json.Valid(line) {
			continue // cut short by a full disk
		}
		if err := use(line); err != nil {
			return err
		}
	}
}
