// Package transcript knows the format of Claude Code's transcripts: it reads,
// counts, cuts and rewrites them, keeping every byte that it need not change.
package transcript

import (
	"bytes"
	"cmp"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"perclst/lib/cli"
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
		return cli.Errorf(cli.InvalidInput, "%s is not a transcript: no line is a JSON object in UTF-8", cmp.Or(f.Path, "the input"))
	}
	return err
}

// scanAll calls parse on several lines at once, and then use on each in file
// order, one at a time. Both the line and the value are reused afterwards.
func scanAll[T any](f *File, parse func([]byte, *T) error, use func(*line, *T) error) error {
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	s := &scanner[T]{file: f, parse: parse, use: use, chunks: newChunker(f), next: new(place[T]), room: make(chan struct{}, 2*workers)}
	defer chunkers.Put(s.chunks)
	s.next.ready.Add(1)
	var helpers sync.WaitGroup
	if s.step() && !f.Alone { // most files are one chunk, and need no help
		for range workers - 1 {
			helpers.Go(s.work)
		}
	}
	s.work()
	helpers.Wait()
	if errors.Is(s.err, errStop) {
		return nil
	}
	return s.err
}

// scanner is one pass over a file.
type scanner[T any] struct {
	file  *File
	parse func([]byte, *T) error
	use   func(*line, *T) error
	room  chan struct{} // holds a token for each chunk in memory
	ended atomic.Bool

	reading sync.Mutex
	chunks  *chunker
	next    *place[T]

	// These belong to whoever is using a chunk.
	lines int
	err   error
}

// place is a chunk's place in the file's order. The chunk is ready twice: once it is parsed, and once
// the one before it has been used. Whoever brings the second about uses it, so no worker waits for another.
type place[T any] struct {
	ready atomic.Int32
	space *workspace[T]
	next  *place[T]
}

// workspace is the memory for one chunk, which serves file after file.
type workspace[T any] struct {
	chunk
	values []T
}

func (s *scanner[T]) work() {
	for s.step() {
		continue
	}
}

// step reads and parses one chunk, and reports whether more follow.
func (s *scanner[T]) step() bool {
	p := s.take()
	if p == nil {
		return false
	}
	space := p.space
	space.split()
	if len(space.values) < len(space.lines) {
		space.values = make([]T, len(space.lines)*5/4)
	}
	for i := range space.lines {
		if l := &space.lines[i]; l.err == nil {
			l.err = s.parse(l.bytes, &space.values[i])
		}
	}
	for ; p.ready.Add(1) == 2; p = p.next {
		s.consume(p.space)
		workspaces.Put(p.space)
		<-s.room
	}
	return !s.ended.Load()
}

func (s *scanner[T]) take() *place[T] {
	// Waking a thread takes longer than reading a chunk, so a worker waits awake for that long.
	for start := time.Now(); !s.reading.TryLock(); {
		if time.Since(start) > 200*time.Microsecond {
			s.reading.Lock()
			break
		}
	}
	defer s.reading.Unlock()
	if s.ended.Load() {
		return nil
	}
	s.room <- struct{}{}
	p := s.next
	if p.space, _ = workspaces.Get().(*workspace[T]); p.space == nil {
		p.space = new(workspace[T])
	}
	if s.chunks.read(&p.space.chunk); p.space.last {
		s.ended.Store(true)
	}
	p.next = new(place[T])
	s.next = p.next
	return p
}

func (s *scanner[T]) consume(space *workspace[T]) {
	for i := 0; i < len(space.lines) && s.err == nil; i++ {
		l := &space.lines[i]
		if l.number += s.lines; errors.Is(l.err, jsonscan.ErrTooDeep) {
			s.err = cli.Errorf(cli.InvalidInput, "%s is %v", s.file.where(l.number), l.err)
		} else {
			s.err = s.use(l, &space.values[i])
		}
	}
	s.lines += space.count
	if s.err == nil && errors.Is(space.err, bytes.ErrTooLarge) {
		s.err = cli.Errorf(cli.InvalidInput, "%s is longer than the limit of %d MB", s.file.where(s.lines+1), MaxLine>>20)
	}
	if s.err = cmp.Or(s.err, space.err); s.err != nil {
		s.ended.Store(true)
	}
	if s.file.Progress != nil {
		s.file.Progress.Add(int64(len(space.data)))
	}
}
