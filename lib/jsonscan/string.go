package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// Nearly every byte of a transcript is in a string, so those are tested eight at a
// time, by their high bits. A test may stop at a byte for nothing, but never passes one that matters.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// The masks are variables because the compiler would build a 64-bit constant again for each use.
var (
	one          uint64 = ones
	spaces       uint64 = ones * ' '
	notN                = ^uint64(ones * 'n')
	notT                = ^uint64(ones * 't')
	notQuote            = ^uint64(ones * '"')
	notBackslash        = ^uint64(ones * '\\')
)

// plainStops marks backslashes, quotes and controls. Flipping bit 1 makes the quote 0x20 and keeps controls below it.
func plainStops(word uint64) uint64 {
	return (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs
}

// textStops marks, in the eight bytes after the first, controls, bare quotes, and what follows a
// backslash unless it is n, t or a quote. (word^notC)+one marks the ASCII bytes that are not c.
// A c carries into the next byte, so that c^1 there passes for c. That is harmless: after n, t or a
// quote nothing is escaped, and the ] after a backslash is a stop already.
func textStops(nine []byte) uint64 {
	before, word := binary.LittleEndian.Uint64(nine), binary.LittleEndian.Uint64(nine[1:])
	unescaped := (before ^ notBackslash) + one | before
	ascii := ((word^notN)+one)&((word^notT)+one)&(((word^notQuote)+one)^unescaped) | (word - spaces)
	return (ascii | word) ^ (word & unescaped) // any other byte is a stop if it is escaped
}

// skipText passes plain text and the escapes \n, \t and \", which are too common in source code to stop for.
// rest starts with a byte that has been read and is no backslash. The result starts with the last byte passed.
func skipText(rest []byte) []byte {
	for ; len(rest) > 32; rest = rest[32:] {
		if a, b := textStops(rest), textStops(rest[8:]); (a|b)&highs != 0 {
			return rest[firstStop(a, b):]
		}
		if a, b := textStops(rest[16:]), textStops(rest[24:]); (a|b)&highs != 0 {
			return rest[16+firstStop(a, b):]
		}
	}
	return rest
}

func firstStop(a, b uint64) int {
	if a&highs != 0 {
		return bits.TrailingZeros64(a&highs) / 8
	}
	return 8 + bits.TrailingZeros64(b&highs)/8
}

// string reads a string and reports whether it has escapes.
func (s *Scanner) string() (escaped bool) {
	data, i := s.data, s.pos+1
	for ; i < len(data)-8; i += 8 {
		if stops := plainStops(binary.LittleEndian.Uint64(data[i : i+8])); stops != 0 {
			i += bits.TrailingZeros64(stops) / 8
			if data[i] == '"' {
				s.pos = i + 1
				return false
			}
			break
		}
	}
	return s.restOfString(i)
}

// restOfString reads a string from offset i on, checking each escape.
func (s *Scanner) restOfString(i int) (escaped bool) {
	for data := s.data; i < len(data); {
		switch c := data[i]; {
		case c == '"':
			s.pos = i + 1
			return escaped
		case c == '\\' && i+1 < len(data) && shortEscapes[data[i+1]] != 0:
			escaped = true
			i += 2
		case c == '\\' && UnicodeEscape(data[i:]) >= 0:
			escaped = true
			i += 6
		case c == '\\' || c < ' ':
			s.fail(ErrSyntax)
			return false
		default:
			i++
		}
		if escaped && data[i-1] != '\\' {
			passed := len(data) - len(skipText(data[i-1:]))
			i = passed + 1
			if data[passed] == '\\' { // it is read again, with its escape
				i = passed
			}
		}
	}
	s.fail(ErrSyntax)
	return false
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// UnicodeEscape returns the value of the \uXXXX that data starts with, or -1.
func UnicodeEscape(data []byte) (r rune) {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return -1
	}
	for _, c := range data[2:6] {
		switch {
		case c-'0' < 10:
			r = r<<4 | rune(c-'0')
		case (c|0x20)-'a' < 6:
			r = r<<4 | rune((c|0x20)-'a'+10)
		default:
			return -1
		}
	}
	return r
}
