package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// Nearly every byte of a transcript is in a string, so those are tested eight at a
// time, by their high bits. A test may stop at a byte for nothing, but never passes one that matters.
const ones, lows, highs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080

// quoteOrControl flips bit 1, which makes the quote 0x20 and keeps controls below it, so one test finds both.
func quoteOrControl(word uint64) uint64 { return (word ^ ones*0x02) - ones*0x21 }

func backslash(word uint64) uint64 { return (word ^ ones*'\\') - ones }

// skipPlain returns rest from the first byte that needs a look, or from one of its last eight.
func skipPlain(rest []byte) []byte {
	for ; len(rest) > 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		if stops := (quoteOrControl(word) | backslash(word)) &^ word & highs; stops != 0 {
			return rest[bits.TrailingZeros64(stops)/8:]
		}
	}
	return rest
}

// skipText is skipPlain that also passes \n and \t, which are too common in source code to stop for.
func skipText(rest []byte) []byte {
	for ; len(rest) > 9; rest = rest[8:] {
		word, next := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[1:])
		beforeOther := (((next&lows ^ ones*'n') + lows) & ((next&lows ^ ones*'t') + lows)) | next
		if stops := (quoteOrControl(word) | backslash(word)&beforeOther) &^ word & highs; stops != 0 {
			return rest[bits.TrailingZeros64(stops)/8:]
		}
	}
	return rest
}

// string reads a string and reports whether it has escapes.
func (s *Scanner) string() (escaped bool) {
	data, i := s.data, s.pos+1
	for i < len(data) {
		if escaped {
			i = len(data) - len(skipText(data[i:]))
		} else {
			i = len(data) - len(skipPlain(data[i:]))
		}
		switch c := data[i]; {
		case c == '"':
			s.pos = i + 1
			return escaped
		case c == '\\' && i+1 < len(data) && shortEscape[data[i+1]]:
			escaped, i = true, i+2
		case c == '\\' && UnicodeEscape(data[i:]) >= 0:
			escaped, i = true, i+6
		case c == '\\' || c < ' ':
			i = len(data)
		default:
			i++
		}
	}
	s.fail(ErrSyntax)
	return false
}

var shortEscape = [256]bool{'"': true, '\\': true, '/': true, 'b': true, 'f': true, 'n': true, 'r': true, 't': true}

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
