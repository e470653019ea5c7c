package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// string reads a string and reports whether it may have escapes. Nearly every byte
// of a transcript passes through here, so it tests eight at a time, by their high
// bits. A test may stop at a byte for nothing, but never passes one that matters.
func (s *Scanner) string() bool {
	const ones, lows, highs = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f, 0x8080808080808080
	data, i := s.data, s.pos+1
	escaped := uint64(0)
	for i < len(data) {
		for end := len(data) - 8; i < end; i += 8 {
			nine := data[i : i+9 : i+9]
			word, next := binary.LittleEndian.Uint64(nine), binary.LittleEndian.Uint64(nine[1:])
			// Flipping bit 1 makes the quote 0x20 and keeps controls below it, so one test finds both.
			quoteOrControl := (word ^ ones*0x02) - ones*0x21
			backslash := (word ^ ones*'\\') - ones
			// \n and \t are too common in source code to stop for.
			low := next & lows
			beforeOther := (((low ^ ones*'n') + lows) & ((low ^ ones*'t') + lows)) | next
			escaped |= backslash &^ word
			if stops := (quoteOrControl | backslash&beforeOther) &^ word & highs; stops != 0 {
				i += bits.TrailingZeros64(stops) / 8
				break
			}
		}
		switch c := data[i]; {
		case c == '"':
			s.pos = i + 1
			return escaped&highs != 0
		case c == '\\' && i+1 < len(data) && shortEscape[data[i+1]]:
			escaped, i = highs, i+2
		case c == '\\' && UnicodeEscape(data[i:]) >= 0:
			escaped, i = highs, i+6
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
