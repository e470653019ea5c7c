package jsonscan

import (
	"bytes"
	"strconv"

	"github.com/tidwall/gjson"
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

// String returns a string's text; for another value, "".
func (r Raw) String() string {
	if inner := r.Inner(); bytes.IndexByte(inner, '\\') < 0 {
		return string(inner)
	}
	return gjson.ParseBytes(r).Str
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
