// Package transcript knows the format of Claude Code's transcripts: it reads,
// counts, cuts and rewrites them, keeping every byte that it need not change.
package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"sync"

	"perclst/lib/batch"
	"perclst/lib/fault"
	"perclst/lib/jsonscan"
)

const (
	maxWorkers  = 8
	maxWarnings = 20
)

var (
	errStop    = errors.New("seen enough")
	workspaces sync.Pool
)

// scan is scanAll for the good lines. It warns of the others.
func scan[T any](f *File, parse func([]byte, *T) error, use func(*line, *T) error) error {
	good, bad := 0, 0
	quiet := f.scanned || f.log == nil
	f.scanned = true
	err := scanAll(f, parse, func(l *line, value *T) error {
		if l.err == nil {
			good++
			return use(l, value)
		}
		if bad++; !quiet && bad <= maxWarnings {
			f.log.Warn("bad_line", "%s is %v; skipped", f.where(l.number), l.err)
		}
		return nil
	})
	if !quiet && bad > maxWarnings {
		f.log.Warn("bad_line", "%s: %d more bad lines were skipped", f.Path, bad-maxWarnings)
	}
	if err == nil && good == 0 && bad > 0 {
		return fault.Errorf(fault.InvalidInput, "%s is not a transcript: no line is a JSON object in UTF-8", cmp.Or(f.Path, "the input"))
	}
	return err
}

// scanAll calls parse on several lines at once, and then use on each in file
// order, one at a time. Both the line and the value are reused afterwards.
func scanAll[T any](f *File, parse func([]byte, *T) error, use func(*line, *T) error) error {
	chunks := chunkers.Get().(*chunker)
	defer chunkers.Put(chunks)
	chunks.start(f)
	workers, linesBefore := min(runtime.GOMAXPROCS(0), maxWorkers), 0
	if f.Alone {
		workers = 1
	}
	err := (&batch.Line[*workspace[T]]{
		Workers: workers, Room: workers + 1,
		Take: func() (*workspace[T], bool) {
			space, reusable := workspaces.Get().(*workspace[T])
			if !reusable {
				space = new(workspace[T])
			}
			chunks.read(&space.chunk)
			return space, space.last
		},
		Work: func(space *workspace[T]) { space.parse(parse) },
		Use: func(space *workspace[T]) error {
			defer workspaces.Put(space)
			before := linesBefore
			linesBefore += space.count
			return space.use(f, before, use)
		},
	}).Run()
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// workspace is the memory for one chunk, which serves file after file.
type workspace[T any] struct {
	chunk
	values []T
}

func (w *workspace[T]) parse(parse func([]byte, *T) error) {
	w.split()
	if len(w.values) < len(w.lines) {
		w.values = make([]T, len(w.lines)+50) // the next chunk may have a few more
	}
	for i := range w.lines {
		if l := &w.lines[i]; l.err == nil {
			l.err = parse(l.bytes, &w.values[i])
		}
	}
}

func (w *workspace[T]) use(f *File, linesBefore int, use func(*line, *T) error) error {
	for i := range w.lines {
		l := &w.lines[i]
		if l.number += linesBefore; errors.Is(l.err, jsonscan.ErrTooDeep) {
			return fault.Errorf(fault.InvalidInput, "%s is %v", f.where(l.number), l.err)
		}
		if err := use(l, &w.values[i]); err != nil {
			return err
		}
	}
	if errors.Is(w.err, bytes.ErrTooLarge) {
		return fault.Errorf(fault.InvalidInput, "%s is longer than the limit of %d MB", f.where(linesBefore+w.count+1), MaxLine>>20)
	}
	if f.Progress != nil {
		f.Progress.Add(int64(len(w.data)))
	}
	return w.err
}
