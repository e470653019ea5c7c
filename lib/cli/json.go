package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/fault"
	"perclst/lib/text"
)

// MaxRequest is the largest request or prompt that a binary reads.
const MaxRequest = 64 << 20

// ReadRequest decodes a plumbing request into the struct v, which has a
// "version" field. A newer version or an unknown key is refused by name.
func ReadRequest(r io.Reader, v any) error {
	input, err := text.Read(r, MaxRequest)
	if err != nil {
		return fault.Errorf(fault.InvalidInput, "request: %v", err)
	}
	if err := CheckJSON(input); err != nil {
		return fault.Errorf(fault.InvalidInput, "request, %v", err)
	}
	if version := gjson.Get(input, "version"); version.Int() > 1 {
		return fault.Errorf(fault.InvalidInput,
			"request version %s is newer than this perclst, which reads version 1", version.Raw)
	}
	decoder := json.NewDecoder(strings.NewReader(input))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(v)
	if err == nil {
		return nil
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		key, _ := strconv.Unquote(quoted)
		suggestion := text.Suggest(key, Keys(reflect.TypeOf(v).Elem()))
		return fault.Errorf(fault.InvalidInput, "request: unknown key %s", quoted).WithHint(suggestion)
	}
	return fault.Errorf(fault.InvalidInput, "request: %s", Explain(err))
}

// CheckJSON returns an error that starts with the line number unless document is one JSON object.
func CheckJSON(document string) error {
	var raw json.RawMessage
	err := json.Unmarshal([]byte(document), &raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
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
		reflect.Int: "a whole number", reflect.Float64: "a number",
		reflect.Struct: "an object", reflect.Map: "an object",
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
