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
	errStop   = errors.New("seen enough") // ends a scan early, without failing it
	chunkPool sync.Pool                   // of parsedChunk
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
		bad++
		if !quiet && bad <= maxWarnings {
			f.log.Warn("bad_line", "%s is %v; skipped", f.where(l.number), l.err)
		}
		return nil
	})
	if !quiet && bad > maxWarnings {
		f.log.Warn("bad_line", "%s: %d more bad lines were skipped", f.Path, bad-maxWarnings)
	}
	if err == nil && good == 0 && bad > 0 {
		name := cmp.Or(f.Path, "the input")
		return fault.Errorf(fault.InvalidInput, "%s is not a transcript: no line is a JSON object in UTF-8", name)
	}
	return err
}

// scanAll calls parse on several lines at once, and then use on each in file
// order, one at a time. Both the line and the value are reused afterwards.
func scanAll[T any](f *File, parse func([]byte, *T) error, use func(*line, *T) error) error {
	chunks := chunkers.Get().(*chunker)
	defer chunkers.Put(chunks)
	chunks.start(f)
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	if f.Alone {
		workers = 1
	}
	linesBefore := 0
	assembly := batch.Line[*parsedChunk[T]]{
		Workers: workers, Room: workers + 1,
		Take: func() (*parsedChunk[T], bool) {
			c, reusable := chunkPool.Get().(*parsedChunk[T])
			if !reusable {
				c = new(parsedChunk[T])
			}
			chunks.read(&c.chunk)
			return c, c.last
		},
		Work: func(c *parsedChunk[T]) { c.parse(parse) },
		Use: func(c *parsedChunk[T]) error {
			defer chunkPool.Put(c)
			err := c.use(f, linesBefore, use)
			linesBefore += c.count
			return err
		},
	}
	err := assembly.Run()
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// parsedChunk is a chunk and a value for each of its lines. Its memory serves file after file.
type parsedChunk[T any] struct {
	chunk
	values []T
}

func (c *parsedChunk[T]) parse(parse func([]byte, *T) error) {
	c.split()
	if len(c.values) < len(c.lines) {
		c.values = make([]T, len(c.lines)+50) // the next chunk may have a few more
	}
	for i := range c.lines {
		if l := &c.lines[i]; l.err == nil {
			l.err = parse(l.bytes, &c.values[i])
		}
	}
}

func (c *parsedChunk[T]) use(f *File, linesBefore int, use func(*line, *T) error) error {
	for i := range c.lines {
		l := &c.lines[i]
		l.number += linesBefore
		if errors.Is(l.err, jsonscan.ErrTooDeep) {
			return fault.Errorf(fault.InvalidInput, "%s is %v", f.where(l.number), l.err)
		}
		if err := use(l, &c.values[i]); err != nil {
			return err
		}
	}
	if errors.Is(c.err, bytes.ErrTooLarge) {
		where := f.where(linesBefore + c.count + 1)
		return fault.Errorf(fault.InvalidInput, "%s is longer than the limit of %d MB", where, MaxLine>>20)
	}
	if f.Progress != nil {
		f.Progress.Add(int64(len(c.data)))
	}
	return c.err
}
