package jsonscan

import (
	"encoding/binary"
	"math/bits"
)

// Nearly every byte of a transcript is in a string, so those are tested eight at a
// time, by their high bits. A test may stop at a byte for nothing, but never passes one that matters.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// differs marks the ASCII bytes that are not c. After a c it may miss c^1.
func differs(word uint64, c byte) uint64 { return (word ^ ones*uint64(^c)) + ones }

// plainStops marks backslashes, quotes and controls. Flipping bit 1 makes the quote 0x20 and keeps controls below it.
func plainStops(word uint64) uint64 {
	return (((word ^ ones*0x02) - ones*0x21) | ^differs(word, '\\')) &^ word & highs
}

// skipText passes plain text and the escapes \n, \t and \", which are too common in source code to stop for.
// rest starts with a byte that has been read and is no backslash. The result starts with the last byte passed.
func skipText(rest []byte) []byte {
	for ; len(rest) > 8; rest = rest[8:] {
		before, word := binary.LittleEndian.Uint64(rest), binary.LittleEndian.Uint64(rest[1:])
		notLetter := differs(word, 'n')&differs(word, 't') | word
		unpaired := (differs(word, '"') | word) ^ (differs(before, '\\') | before) // a bare quote, or an escape of something else
		if stops := (notLetter&unpaired | (word-ones*' ')&^word) & highs; stops != 0 {
			return rest[bits.TrailingZeros64(stops)/8:]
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
		case c == '\\' && i+1 < len(data) && shortEscape[data[i+1]]:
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
