// Package transcript knows the format of Claude Code's transcripts: it reads,
// counts, cuts and rewrites them, keeping every byte that it need not change.
package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"perclst/lib/cli"
	"perclst/lib/jsonscan"
)

// MaxLine is the longest line that is read.
const MaxLine = 256 << 20

const (
	chunkSize   = 256 << 10 // stays in the processor's cache between reading and parsing
	maxWorkers  = 8
	maxWarnings = 20
)

// line is one line that is not blank, without its newline.
type line struct {
	number int
	offset int64
	bytes  []byte
	err    error // why it is no record
}

var (
	errNotObject = errors.New("not a JSON object")
	errStop      = errors.New("seen enough")
	workspaces   sync.Pool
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
		return cli.Errorf(cli.InvalidInput, "%s is not a transcript: no line is a JSON object in UTF-8", cmp.Or(f.Path, "the input"))
	}
	return err
}

// scanAll calls parse on several lines at once, and then use on each in file
// order, one at a time. Both the line and the value are reused afterwards.
func scanAll[T any](f *File, parse func([]byte, *T) error, use func(*line, *T) error) error {
	s := &scanner{source: f.file, turn: make(chan struct{})}
	if f.regular {
		s.source = io.NewSectionReader(f.file, 0, 1<<62)
	}
	close(s.turn)
	var helpers sync.WaitGroup
	var work func(first bool)
	work = func(first bool) {
		space, reusable := workspaces.Get().(*workspace[T])
		if !reusable {
			space = new(workspace[T])
		}
		defer workspaces.Put(space)
		for {
			c := s.next(&space.buffer)
			if c == nil {
				return
			}
			if first && !c.last && !f.Alone { // most files are one chunk, and need no help
				for range min(runtime.GOMAXPROCS(0), maxWorkers) - 1 {
					helpers.Go(func() { work(false) })
				}
			}
			first = false
			space.lines = c.split(space.lines[:0])
			space.values = append(space.values, make([]T, max(0, len(space.lines)-len(space.values)))...)
			lines, values := space.lines, space.values
			for i := range lines {
				if lines[i].err == nil {
					lines[i].err = parse(lines[i].bytes, &values[i])
				}
			}
			<-c.after
			for i := 0; i < len(lines) && s.err == nil; i++ {
				if lines[i].number += s.lines; errors.Is(lines[i].err, jsonscan.ErrTooDeep) {
					s.err = cli.Errorf(cli.InvalidInput, "%s is %v", f.where(lines[i].number), lines[i].err)
				} else {
					s.err = use(&lines[i], &values[i])
				}
			}
			s.finish(c, f)
		}
	}
	work(true)
	helpers.Wait()
	if errors.Is(s.err, errStop) {
		return nil
	}
	return s.err
}

// workspace is one goroutine's memory, which serves file after file.
type workspace[T any] struct {
	buffer []byte
	lines  []line
	values []T
}

// scanner deals a file out in chunks of whole lines.
type scanner struct {
	mu     sync.Mutex
	source io.Reader
	carry  []byte // the start of a line that the last chunk cut
	offset int64
	turn   chan struct{} // closes when the last chunk dealt has been used
	ended  atomic.Bool

	// These belong to the chunk whose turn it is.
	lines int
	err   error
}

type chunk struct {
	data        []byte
	offset      int64
	lines       int
	last        bool
	err         error
	after, done chan struct{}
}

func (s *scanner) next(buffer *[]byte) *chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended.Load() {
		return nil
	}
	c := &chunk{offset: s.offset, after: s.turn, done: make(chan struct{})}
	data, end := (*buffer)[:0], 0
	data = append(data, s.carry...)
	for end == 0 && !c.last {
		if cap(data)-len(data) < chunkSize/2 {
			data = slices.Grow(data, max(chunkSize, min(len(data), MaxLine/2)))
		}
		n, err := s.source.Read(data[len(data):min(cap(data), len(data)+chunkSize)])
		if at := bytes.LastIndexByte(data[len(data):len(data)+n], '\n'); at >= 0 {
			end = len(data) + at + 1
		}
		switch data = data[:len(data)+n]; {
		case errors.Is(err, io.EOF):
			end, c.last = len(data), true
		case err != nil:
			c.last, c.err = true, err
		case end == 0 && len(data) > MaxLine:
			c.last, c.err = true, bytes.ErrTooLarge
		}
	}
	*buffer, c.data = data, data[:end]
	s.carry, s.offset, s.turn = append(s.carry[:0], data[end:min(len(data), end+chunkSize)]...), s.offset+int64(end), c.done
	if c.last {
		s.ended.Store(true)
	}
	return c
}

func (s *scanner) finish(c *chunk, f *File) {
	s.lines += c.lines
	if s.err == nil && errors.Is(c.err, bytes.ErrTooLarge) {
		s.err = cli.Errorf(cli.InvalidInput, "%s is longer than the limit of %d MB", f.where(s.lines+1), MaxLine>>20)
	}
	if s.err = cmp.Or(s.err, c.err); s.err != nil {
		s.ended.Store(true)
	}
	if f.Progress != nil {
		f.Progress.Add(int64(len(c.data)))
	}
	close(c.done)
}

func (c *chunk) split(lines []line) []line {
	for rest := c.data; len(rest) > 0; {
		rest = bytes.TrimPrefix(rest, []byte("\uFEFF"))
		l := line{offset: c.offset + int64(len(c.data)-len(rest))}
		l.bytes, rest, _ = bytes.Cut(rest, []byte("\n"))
		c.lines++
		content := bytes.TrimSpace(l.bytes)
		if len(content) == 0 {
			continue
		}
		if l.number = c.lines; content[0] != '{' {
			l.err = errNotObject
			if s := jsonscan.New(content); s.Value() == nil {
				l.err = s.End()
			}
		}
		lines = append(lines, l)
	}
	return lines
}
