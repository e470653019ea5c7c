package cli

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"perclst/lib/text"
)

// MaxRequest is the largest request or prompt that a binary reads.
const MaxRequest = 64 << 20

// Marshal encodes v as one line, with its newline.
func Marshal(v any) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return EscapeLive(line.Bytes()), err
}

// WriteJSON writes v as one line, in one write.
func WriteJSON(w io.Writer, v any) error {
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

// ReadRequest decodes a plumbing request into the struct v, which has a
// "version" field. A newer version or an unknown key is refused by name.
func ReadRequest(r io.Reader, v any) error {
	input, err := text.Read(r, MaxRequest)
	if err != nil {
		return Errorf(InvalidInput, "request: %v", err)
	}
	if err := CheckJSON(input); err != nil {
		return Errorf(InvalidInput, "request, %v", err)
	}
	if version := gjson.Get(input, "version"); version.Int() > 1 {
		return Errorf(InvalidInput, "request version %s is newer than this perclst, which reads version 1", version.Raw)
	}
	decoder := json.NewDecoder(strings.NewReader(input))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(v)
	if err == nil {
		return nil
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		key, _ := strconv.Unquote(quoted)
		return Errorf(InvalidInput, "request: unknown key %s", quoted).WithHint(text.Suggest(key, Keys(reflect.TypeOf(v).Elem())))
	}
	return Errorf(InvalidInput, "request: %s", Explain(err))
}

// CheckJSON returns an error that starts with the line number unless document is one JSON object.
func CheckJSON(document string) error {
	var raw json.RawMessage
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(document), &raw)); ok {
		return fmt.Errorf("line %d: not valid JSON: %w", text.LineAt(document, int(syntax.Offset)-1), syntax)
	}
	if raw[0] != '{' {
		return errors.New("line 1: must be a JSON object")
	}
	return nil
}

// Explain words a decoding error without Go's type names.
func Explain(err error) string {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err.Error()
	}
	wanted := map[reflect.Kind]string{
		reflect.String: "a string", reflect.Bool: "true or false", reflect.Slice: "a list",
		reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Struct: "an object", reflect.Map: "an object",
	}[mismatch.Type.Kind()]
	return strings.TrimSpace(fmt.Sprintf("%s must be %s, not %s", mismatch.Field, wanted, mismatch.Value))
}

// Keys lists the JSON keys of a struct type.
func Keys(t reflect.Type) []string {
	var keys []string
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			keys = append(keys, key)
		}
	}
	return keys
}

// List returns items, or an empty list for nil, which JSON would print as null.
func List[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}
