// Package jq runs --jq expressions. It decodes only what an expression looks at,
// and prints what the expression left untouched byte for byte.
package jq

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"reflect"
	"slices"
	"unsafe"

	"github.com/itchyny/gojq"

	"perclst/lib/fault"
	"perclst/lib/jsonscan"
)

// Query is a compiled expression. It is safe for concurrent use.
type Query struct {
	code *gojq.Code
	need *need
}

// Compile checks and compiles an expression.
func Compile(expression string) (*Query, error) {
	parsed, err := gojq.Parse(expression)
	if err != nil {
		return nil, fault.Errorf(fault.Usage, "--jq: %v", err)
	}
	needed := demand(parsed, nil)
	code, err := gojq.Compile(parsed, gojq.WithEnvironLoader(os.Environ))
	if err != nil {
		return nil, fault.Errorf(fault.Usage, "--jq: %v", err)
	}
	return &Query{code, needed}, nil
}

// Flag is a Query as the value of a command-line flag; its Query is nil if the flag is not given.
type Flag struct{ *Query }

// UnmarshalFlag implements flags.Unmarshaler.
func (f *Flag) UnmarshalFlag(expression string) (err error) {
	f.Query, err = Compile(expression)
	return err
}

// Append runs the query on one line of JSON and appends a line for each result,
// strings unquoted. Input that is not JSON gives jsonscan's error.
func (q *Query) Append(out, input []byte) ([]byte, error) {
	results, err := q.evaluate(out, input, q.need)
	if fault.Is(err, fault.InvalidInput) && q.need != everything {
		// The message quotes a value, which must not lack the parts that were left undecoded.
		return q.evaluate(out, input, everything)
	}
	return results, err
}

func (q *Query) evaluate(out, input []byte, needed *need) ([]byte, error) {
	d := document{scanner: jsonscan.New(input), input: input}
	value := d.decode(needed)
	if err := d.scanner.End(); err != nil {
		return out, err
	}
	results := q.code.Run(value)
	for {
		result, more := results.Next()
		if !more {
			return out, nil
		}
		switch result := result.(type) {
		case error:
			if halt, ok := errors.AsType[*gojq.HaltError](result); ok && halt.Value() == nil {
				return out, nil
			}
			return out, fault.Errorf(fault.InvalidInput, "--jq: %v", result)
		case string:
			out = append(append(out, result...), '\n')
		default:
			if isSameContainer(value, result) {
				out = append(append(out, input...), '\n') // with any space around it
			} else {
				out = append(d.encode(out, result), '\n')
			}
		}
	}
}

// document is one input, and the source text of each container decoded from it.
type document struct {
	scanner jsonscan.Scanner
	input   []byte
	sources map[identity][]byte
}

// identity tells a container from any copy or part of it.
type identity struct {
	address unsafe.Pointer
	length  int
}

// identify reports false for a scalar, and for an empty array, which has no address of its own.
func identify(value any) (identity, bool) {
	switch value := value.(type) {
	case map[string]any:
		return identity{reflect.ValueOf(value).UnsafePointer(), -1}, true
	case []any:
		return identity{unsafe.Pointer(unsafe.SliceData(value)), len(value)}, len(value) > 0
	}
	return identity{}, false
}

func isSameContainer(a, b any) bool {
	idA, okA := identify(a)
	idB, okB := identify(b)
	return okA && okB && idA == idB
}

// decode reads as much of the next value as is needed, and notes the source text of each container.
func (d *document) decode(n *need) (value any) {
	s := &d.scanner
	start := s.Pos()
	switch s.Peek() {
	case '{':
		object := map[string]any{}
		for key := range s.Object() {
			if n == nil {
				continue
			}
			if inner, wanted := n.member(key); wanted {
				object[string(key)] = d.decode(inner)
			}
		}
		value = object
	case '[':
		array := []any{}
		for i := range s.Array() {
			switch {
			case n != nil && n.whole:
				array = append(array, d.decode(n))
			case n != nil && n.iterates:
				array = append(array, d.decode(n.each))
			case i == 0:
				array = append(array, nil) // never looked at, but it gives the array an identity
			}
		}
		value = array
	case '"':
		return s.Value().String()
	case 't', 'f':
		return s.Value().True()
	case 'n':
		s.Value()
		return nil
	default:
		return json.Number(s.Value())
	}
	if id, ok := identify(value); ok {
		if d.sources == nil {
			d.sources = map[identity][]byte{}
		}
		d.sources[id] = d.input[start:s.Pos()]
	}
	return value
}

// encode appends a value as JSON. A container that came from the input keeps its source text.
func (d *document) encode(out []byte, value any) []byte {
	if id, ok := identify(value); ok && d.sources[id] != nil {
		return append(out, d.sources[id]...)
	}
	switch value := value.(type) {
	case map[string]any:
		out = append(out, '{')
		for i, key := range slices.Sorted(maps.Keys(value)) {
			if i > 0 {
				out = append(out, ',')
			}
			out = d.encode(out, key)
			out = append(out, ':')
			out = d.encode(out, value[key])
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = d.encode(out, item)
		}
		return append(out, ']')
	}
	encoded, _ := gojq.Marshal(value) // documented never to fail
	return append(out, encoded...)
}
