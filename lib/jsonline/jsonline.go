// Package jsonline writes JSON one value to a line, in a form that a terminal cannot act on.
package jsonline

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf8"

	"perclst/lib/text"
)

// Marshal encodes v as one line, with its newline.
func Marshal(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return EscapeLive(line.Bytes()), err
}

// Write writes v as one line, in one write.
func Write(w io.Writer, v any) error {
	line, err := Marshal(v)
	if err == nil {
		_, err = w.Write(line)
	}
	return err
}

// EscapeLive returns the same JSON with the characters escaped that JSON allows
// in a string but a terminal would act on.
func EscapeLive(encoded []byte) []byte {
	var escaped []byte
	copied := 0
	for i, b := range encoded {
		if b != 0x7f && b != 0xc2 && b != 0xd8 && b != 0xe2 { // the only bytes that start one
			continue
		}
		if r, size := utf8.DecodeRune(encoded[i:]); text.Live(r) {
			escaped = fmt.Appendf(append(escaped, encoded[copied:i]...), `\u%04x`, r)
			copied = i + size
		}
	}
	if escaped == nil {
		return encoded
	}
	return append(escaped, encoded[copied:]...)
}

// List returns items, or an empty list for nil, which JSON would print as null.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
