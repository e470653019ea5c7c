package transcript

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"perclst/lib/jsonscan"
)

// MaxLine is the longest line that is read.
const MaxLine = 256 << 20

const (
	chunkSize = 256 << 10 // stays in the processor's cache between reading and parsing
	peekSize  = 16 << 10
	writeSize = 64 << 10 // larger writes take larger blocks of page cache, which a virtual machine is slow to supply
)

var errNotObject = errors.New("not a JSON object")

// line is one line that is not blank, without its newline.
type line struct {
	number int
	offset int64
	bytes  []byte
	err    error // why it is no record
}

// chunk is some whole lines of a file.
type chunk struct {
	data   []byte
	offset int64
	last   bool
	err    error

	lines []line // numbered from the start of the chunk
	count int    // with the blank ones
}

// chunker cuts a file into chunks.
type chunker struct {
	source io.Reader
	step   int
	carry  []byte // the start of a line that the last chunk cut
	offset int64
}

// chunkers lets a chunker's memory serve the next file.
var chunkers = sync.Pool{New: func() any { return new(chunker) }}

func (r *chunker) start(f *File) {
	*r = chunker{source: f.file, step: chunkSize, carry: r.carry[:0]}
	if f.peeking {
		r.step = peekSize
	}
	if f.regular {
		r.source = io.NewSectionReader(f.file, 0, 1<<62)
	}
}

// read fills c with the next chunk, reusing its memory.
func (r *chunker) read(c *chunk) {
	data := c.data[:0]
	data = append(data, r.carry...)
	end := 0 // of the last whole line
	*c = chunk{offset: r.offset, lines: c.lines[:0]}
	for end == 0 && !c.last {
		if cap(data)-len(data) < chunkSize/2 {
			data = slices.Grow(data, max(chunkSize, min(len(data), MaxLine/2)))
		}
		n, err := r.source.Read(data[len(data):min(cap(data), len(data)+r.step)])
		if at := lastNewline(data[len(data) : len(data)+n]); at >= 0 {
			end = len(data) + at + 1
		}
		data = data[:len(data)+n]
		switch {
		case errors.Is(err, io.EOF):
			end = len(data)
			c.last = true
		case err != nil:
			c.err = err
			c.last = true
		case end == 0 && len(data) > MaxLine:
			c.err = bytes.ErrTooLarge
			c.last = true
		}
	}
	c.data = data[:end]
	r.carry = append(r.carry[:0], data[end:min(len(data), end+chunkSize)]...)
	r.offset += int64(end)
}

// lastNewline returns the offset of the last newline, or -1. bytes.LastIndexByte goes byte by byte,
// so the end of a long line is first passed with the much faster IndexByte.
func lastNewline(data []byte) int {
	const step = 256
	for len(data) > step && bytes.IndexByte(data[len(data)-step:], '\n') < 0 {
		data = data[:len(data)-step]
	}
	return bytes.LastIndexByte(data, '\n')
}

// split lists the lines of the chunk, and marks those that cannot be records.
func (c *chunk) split() {
	for rest := c.data; len(rest) > 0; {
		rest = bytes.TrimPrefix(rest, []byte("\uFEFF"))
		l := line{offset: c.offset + int64(len(c.data)-len(rest))}
		l.bytes, rest, _ = bytes.Cut(rest, []byte("\n"))
		c.count++
		content := bytes.TrimSpace(l.bytes)
		if len(content) == 0 {
			continue
		}
		l.number = c.count
		if content[0] != '{' {
			l.err = errNotObject
			if s := jsonscan.New(content); s.Value() == nil {
				l.err = s.End()
			}
		}
		c.lines = append(c.lines, l)
	}
}
