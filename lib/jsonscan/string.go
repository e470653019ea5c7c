package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// string reads a string and reports whether it has escapes. Nearly every byte of
// a transcript passes through here, so it tests eight at a time.
func (s *Scanner) string() (escaped bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	data, i := s.data, s.pos+1
	for i < len(data) {
		if i+8 <= len(data) {
			word := binary.LittleEndian.Uint64(data[i:])
			// Flipping bit 1 makes the quote 0x20 and keeps controls below it, so one test finds both.
			stops := (((word ^ ones*0x02) - ones*0x21) | ((word ^ ones*'\\') - ones)) &^ word & highs
			if stops == 0 {
				i += 8
				continue
			}
			i += bits.TrailingZeros64(stops) / 8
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
