// Package jsonscan validates a JSON text and picks values out of it in one pass,
// without allocating. gjson does either but not both: it reads fields out of a
// torn line, and validating first would double the time of every command.
package jsonscan

import (
	"errors"
	"fmt"
	"iter"
)

// MaxDepth is the deepest nesting that is read.
const MaxDepth = 1000

// These are the errors that End returns.
var (
	ErrSyntax  = errors.New("not JSON")
	ErrTooDeep = fmt.Errorf("nested deeper than the limit of %d levels", MaxDepth)
)

// Scanner is a cursor before a value. After an error it yields nothing more, so
// what was read counts only if End returns nil.
type Scanner struct {
	data  []byte
	pos   int
	depth int
	err   error
}

// New returns a Scanner at the start of data.
func New(data []byte) Scanner {
	s := Scanner{data: data}
	s.space()
	return s
}

// Pos is the offset of the next value.
func (s *Scanner) Pos() int { return s.pos }

// Peek returns the first byte of the next value, or 0.
func (s *Scanner) Peek() byte {
	if uint(s.pos) < uint(len(s.data)) { // one test, where the compiler would add a second
		return s.data[s.pos]
	}
	return 0
}

// End reports whether all of the text was one valid value. Call it once that value is read.
func (s *Scanner) End() error {
	s.space()
	if s.pos < len(s.data) {
		s.fail(ErrSyntax)
	}
	return s.err
}

// Value reads the next value and returns it as it is written.
func (s *Scanner) Value() Raw {
	start := s.pos
	switch s.Peek() {
	case '"':
		s.string()
	case '{':
		for more := s.enter('}'); more; more = s.next('}') {
			s.key()
			s.Value()
		}
	case '[':
		for more := s.enter(']'); more; more = s.next(']') {
			s.Value()
		}
	case 't':
		s.word("true")
	case 'f':
		s.word("false")
	case 'n':
		s.word("null")
	default:
		s.number()
	}
	if s.err != nil {
		return nil
	}
	return s.data[start:s.pos]
}

// Object yields each key of the next value. The loop's body may read the key's
// value, and must not break; what it leaves is skipped, as is a value that is no object.
func (s *Scanner) Object() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if s.Peek() != '{' {
			s.Value()
			return
		}
		for more := s.enter('}'); more; more = s.next('}') {
			key := s.key()
			start := s.pos
			yield(key)
			if s.pos == start {
				s.Value()
			}
		}
	}
}

// Array is Object for the items of an array.
func (s *Scanner) Array() iter.Seq[int] {
	return func(yield func(int) bool) {
		if s.Peek() != '[' {
			s.Value()
			return
		}
		index := 0
		for more := s.enter(']'); more; more = s.next(']') {
			start := s.pos
			yield(index)
			index++
			if s.pos == start {
				s.Value()
			}
		}
	}
}

func (s *Scanner) fail(err error) {
	if s.err == nil {
		s.err = err
	}
	s.pos = len(s.data)
}

func (s *Scanner) space() {
	for c := s.Peek(); c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t'); c = s.Peek() {
		s.pos++
	}
}

// enter steps into a container and reports whether it has anything in it.
func (s *Scanner) enter(closer byte) bool {
	if s.depth == MaxDepth {
		s.fail(ErrTooDeep)
		return false
	}
	s.pos++
	s.space()
	if s.Peek() == closer {
		s.pos++
		return false
	}
	s.depth++
	return true
}

// next steps to a container's next member, or out of it.
func (s *Scanner) next(closer byte) bool {
	s.space()
	switch s.Peek() {
	case ',':
		s.pos++
		s.space()
		return true
	case closer:
		s.pos++
		s.depth--
	default:
		s.fail(ErrSyntax)
	}
	return false
}

func (s *Scanner) key() []byte {
	start := s.pos
	if s.Peek() != '"' {
		s.fail(ErrSyntax)
		return nil
	}
	escaped := s.string()
	end := s.pos
	s.space()
	if s.Peek() != ':' {
		s.fail(ErrSyntax)
		return nil
	}
	s.pos++
	s.space()
	if escaped {
		return []byte(Raw(s.data[start:end]).String())
	}
	return s.data[start+1 : end-1]
}

func (s *Scanner) word(word string) {
	if end := s.pos + len(word); end <= len(s.data) && string(s.data[s.pos:end]) == word {
		s.pos = end
	} else {
		s.fail(ErrSyntax)
	}
}

func (s *Scanner) number() {
	if s.Peek() == '-' {
		s.pos++
	}
	if s.Peek() == '0' {
		s.pos++
	} else {
		s.digits()
	}
	if s.Peek() == '.' {
		s.pos++
		s.digits()
	}
	if s.Peek()|0x20 == 'e' {
		s.pos++
		if s.Peek() == '+' || s.Peek() == '-' {
			s.pos++
		}
		s.digits()
	}
}

func (s *Scanner) digits() {
	start := s.pos
	for s.Peek()-'0' < 10 {
		s.pos++
	}
	if s.pos == start {
		s.fail(ErrSyntax)
	}
}
