package spec

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"

	"perclst/lib/cli"
	"perclst/lib/jsonscan"
)

// Limits on a pipeline, children and expanded aliases included.
const (
	MaxFileSize = 4 << 20
	maxDepth    = 100
	maxValues   = 200_000
	maxTasks    = 20_000
	maxKeys     = 100
)

type shape string

const (
	object  shape = "an object"
	list    shape = "a list"
	str     shape = "text"
	literal shape = "a number or true or false"
	null    shape = "empty"
)

// node is a value of a JSON or YAML file, with its line.
type node struct {
	shape shape
	line  int
	text  string
	key   string  // if its parent is an object
	items []*node // of an object or list
}

// parse reads a document with LF line ends. Its errors start with the line.
func parse(name, document string) (*node, error) {
	extension := strings.ToLower(filepath.Ext(name))
	if extension == ".json" || extension != ".yaml" && extension != ".yml" && strings.HasPrefix(strings.TrimSpace(document), "{") {
		if err := cli.CheckJSON(document); err != nil {
			return nil, err
		}
		r := &jsonReader{scanner: jsonscan.New([]byte(document)), document: document, line: 1}
		root := r.value(0)
		return root, r.err
	}
	return parseYAML(document)
}

// budget stops a document that nests or multiplies without reason.
type budget struct {
	values int
	err    error
}

func (b *budget) spend(line, depth int) bool {
	if b.values++; b.err == nil && depth > maxDepth {
		b.err = fmt.Errorf("line %d: nested deeper than the limit of %d levels", line, maxDepth)
	} else if b.err == nil && b.values > maxValues {
		b.err = fmt.Errorf("line %d: more than the limit of %d values, counting each use of an alias", line, maxValues)
	}
	return b.err == nil
}

type jsonReader struct {
	budget
	scanner       jsonscan.Scanner
	document      string
	line, counted int
}

func (r *jsonReader) value(depth int) *node {
	s := &r.scanner
	r.line, r.counted = r.line+strings.Count(r.document[r.counted:s.Pos()], "\n"), s.Pos()
	n := &node{shape: literal, line: r.line}
	switch first := s.Peek(); {
	case !r.spend(r.line, depth):
	case first == '{':
		n.shape = object
		for key := range s.Object() {
			item := r.value(depth + 1)
			item.key, n.items = string(key), append(n.items, item)
		}
	case first == '[':
		n.shape = list
		for range s.Array() {
			n.items = append(n.items, r.value(depth+1))
		}
	case first == '"':
		n.shape, n.text = str, s.Value().String()
	case first == 'n':
		n.shape = null
	default:
		n.text = string(s.Value())
	}
	return n
}

type yamlReader struct {
	budget
	anchors map[string]ast.Node
}

func parseYAML(document string) (*node, error) {
	marks := 0 // the lexer takes half a kilobyte for each token, so they are estimated first
	for _, mark := range []string{"\n", ",", "[", "]", "{", "}", "&", "*", "!", "? ", "- ", ": ", `"`, "'"} {
		marks += strings.Count(document, mark)
	}
	if marks > maxValues {
		return nil, fmt.Errorf("line 1: more than the limit of %d lines and punctuation marks for YAML; split it into children", maxValues)
	}
	tokens := lexer.Tokenize(document)
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("line %d: not valid YAML: %s", syntax.GetToken().Position.Line, syntax.GetMessage())
	} else if err != nil {
		return nil, fmt.Errorf("line 1: not valid YAML: %w", err)
	}
	r := &yamlReader{anchors: map[string]ast.Node{}}
	root := &node{shape: null, line: 1}
	for _, doc := range file.Docs {
		if _, isDirective := doc.Body.(*ast.DirectiveNode); doc.Body == nil || isDirective {
			continue
		}
		if root.shape != null {
			return nil, fmt.Errorf("line %d: a second YAML document; a file holds one pipeline", doc.Body.GetToken().Position.Line)
		}
		root = r.value(doc.Body, 0)
	}
	return root, r.err
}

// checkTokens refuses what would make the parser, which recurses on nesting and on each key, slow.
func checkTokens(tokens token.Tokens) error {
	var b budget
	brackets := 0
	var columns, keys []int // of the open block collections
	for _, t := range tokens {
		switch column := t.Position.Column; {
		case t.Type == token.TagType && t.NextType() == token.TagType:
			return fmt.Errorf("line %d: not valid YAML: a value has one tag at most", t.Position.Line)
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(0, brackets-1)
		case t.Type == token.SequenceEntryType || t.Type == token.MappingKeyType || t.NextType() == token.MappingValueType && brackets == 0:
			for len(columns) > 0 && columns[len(columns)-1] > column {
				columns, keys = columns[:len(columns)-1], keys[:len(keys)-1]
			}
			if len(columns) == 0 || columns[len(columns)-1] < column {
				columns, keys = append(columns, column), append(keys, 0)
			}
			if t.Type != token.SequenceEntryType {
				if keys[len(keys)-1]++; keys[len(keys)-1] > maxKeys {
					return fmt.Errorf("line %d: an object with more than the limit of %d keys", t.Position.Line, maxKeys)
				}
			}
		default:
			continue
		}
		if !b.spend(t.Position.Line, brackets+len(columns)) {
			break
		}
	}
	return b.err
}

func (r *yamlReader) value(source ast.Node, depth int) *node {
	n := &node{shape: null}
	if source == nil || source.GetToken() == nil {
		return n
	}
	if n.line = source.GetToken().Position.Line; !r.spend(n.line, depth) {
		return n
	}
	switch source := source.(type) {
	case *ast.AnchorNode:
		n = r.value(source.Value, depth+1)
		r.anchors[source.Name.String()] = source.Value
	case *ast.AliasNode:
		anchored, known := r.anchors[source.Value.String()]
		if !known {
			r.err = fmt.Errorf("line %d: no anchor named %s; quote text that starts with *", n.line, source.Value)
		}
		n = r.value(anchored, depth+1)
	case *ast.TagNode:
		if !strings.HasPrefix(source.Start.Value, "!!") { // `command: ! grep x` would lose its meaning
			r.err = fmt.Errorf("line %d: YAML reads %s as a tag; quote text that starts that way", n.line, source.Start.Value)
		}
		n = r.value(source.Value, depth+1)
	case *ast.MappingNode:
		n.shape, n.items = object, r.fields(source.Values, depth)
	case *ast.SequenceNode:
		n.shape = list
		for _, item := range source.Values {
			n.items = append(n.items, r.value(item, depth+1))
		}
	case *ast.LiteralNode:
		n.shape, n.text = str, source.Value.Value
	case *ast.StringNode:
		n.shape, n.text = str, source.Value
	case *ast.NullNode:
	default: // YAML has no quotes to tell `command: true` from a boolean, so it may serve as either
		n.shape, n.text = str, source.GetToken().Value
	}
	return n
}

// fields applies merge keys: an object's own keys win, then earlier merges.
func (r *yamlReader) fields(pairs []*ast.MappingValueNode, depth int) []*node {
	var own, merged []*node
	for _, pair := range pairs {
		value := r.value(pair.Value, depth+1)
		switch {
		case !pair.Key.IsMergeKey():
			key := r.value(pair.Key, depth+1)
			value.key, value.line, own = key.text, key.line, append(own, value)
		case value.shape == list:
			for _, item := range value.items {
				merged = append(merged, item.items...)
			}
		default:
			merged = append(merged, value.items...)
		}
	}
	taken := map[string]bool{}
	for _, field := range own {
		taken[field.key] = true
	}
	for _, field := range merged {
		if !taken[field.key] {
			own, taken[field.key] = append(own, field), true
		}
	}
	return own
}
