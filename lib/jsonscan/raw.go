package jsonscan

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// Raw is a valid value as it is written, or nil. It shares the scanned text's memory.
type Raw []byte

// Inner returns what stands between a string's quotes, escapes and all; for another value, nil.
func (r Raw) Inner() []byte {
	if len(r) < 2 || r[0] != '"' {
		return nil
	}
	return r[1 : len(r)-1]
}

// String returns a string's text; for another value, "". Half of a surrogate pair becomes U+FFFD.
func (r Raw) String() string {
	var text strings.Builder
	rest := r.Inner()
	text.Grow(len(rest))
	for {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			text.Write(rest)
			return text.String()
		}
		text.Write(rest[:at])
		if c := shortEscapes[rest[at+1]]; c != 0 {
			text.WriteByte(c)
			rest = rest[at+2:]
			continue
		}
		unit := UnicodeEscape(rest[at:])
		rest = rest[at+6:]
		if pair := utf16.DecodeRune(unit, UnicodeEscape(rest)); pair != utf8.RuneError {
			unit = pair
			rest = rest[6:]
		}
		text.WriteRune(unit)
	}
}

// True reports whether the value is true.
func (r Raw) True() bool { return string(r) == "true" }

// Float returns a number's value; for another value, 0.
func (r Raw) Float() float64 {
	if len(r) == 0 || r[0] > '9' {
		return 0
	}
	value, _ := strconv.ParseFloat(string(r), 64) // 0 for a string
	return value
}

// Int is Float for whole numbers.
func (r Raw) Int() int {
	if value, err := strconv.Atoi(string(r)); err == nil {
		return value
	}
	return int(r.Float())
}

// Strings reads the next value as a list of strings.
func (s *Scanner) Strings() []string {
	var list []string
	for range s.Array() {
		list = append(list, s.Value().String())
	}
	return list
}

// Field reads the next value and returns one of its fields, or nil.
func (s *Scanner) Field(name string) (value Raw) {
	for key := range s.Object() {
		if string(key) == name {
			value = s.Value()
		}
	}
	return value
}
