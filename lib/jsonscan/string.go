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
	one, space                         uint64 = ones, ones * ' '
	notN, notT, notQuote, notBackslash        = ^uint64(ones * 'n'), ^uint64(ones * 't'), ^uint64(ones * '"'), ^uint64(ones * '\\')
)

// plainStops marks backslashes, quotes and controls. Flipping bit 1 makes the quote 0x20 and keeps controls below it.
func plainStops(word uint64) uint64 {
	return (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs
}

// textStops marks controls, bare quotes, and what follows a backslash unless it is n, t or a quote.
// (word^notC)+one marks the ASCII bytes that are not c.
func textStops(before, word uint64) uint64 {
	return (((word^notN)+one)&((word^notT)+one)|word)&
		(((word^notQuote)+one|word)^((before^notBackslash)+one|before)) |
		(word-space)&^word
}

// skipText passes plain text and the escapes \n, \t and \", which are too common in source code to stop for.
// rest starts with a byte that has been read and is no backslash. The result starts with the last byte passed.
func skipText(rest []byte) []byte {
	load := binary.LittleEndian
	for ; len(rest) > 16; rest = rest[16:] {
		first, second := textStops(load.Uint64(rest), load.Uint64(rest[1:])), textStops(load.Uint64(rest[8:]), load.Uint64(rest[9:]))
		if (first|second)&highs != 0 {
			passed := bits.TrailingZeros64(first & highs)
			if passed == 64 {
				passed += bits.TrailingZeros64(second & highs)
			}
			return rest[passed/8:]
		}
	}
	return rest
}

// string reads a string and reports whether it has escapes.
func (s *Scanner) string() (escaped bool) {
	data, i := s.data, s.pos+1
	for ; i < len(data)-8; i += 8 {
		if stops := plainStops(binary.LittleEndian.Uint64(data[i : i+8])); stops != 0 {
			if i += bits.TrailingZeros64(stops) / 8; data[i] == '"' {
				s.pos = i + 1
				return false
			}
			break
		}
	}
	return s.restOfString(i)
}

func (s *Scanner) restOfString(i int) (escaped bool) {
	for data := s.data; i < len(data); {
		switch c := data[i]; {
		case c == '"':
			s.pos = i + 1
			return escaped
		case c == '\\' && i+1 < len(data) && shortEscapes[data[i+1]] != 0:
			escaped, i = true, i+2
		case c == '\\' && UnicodeEscape(data[i:]) >= 0:
			escaped, i = true, i+6
		case c == '\\' || c < ' ':
			s.fail(ErrSyntax)
			return false
		default:
			i++
		}
		if escaped && data[i-1] != '\\' {
			if i = len(data) - len(skipText(data[i-1:])); data[i] != '\\' { // a backslash is read again, with its escape
				i++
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
