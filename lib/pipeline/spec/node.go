package spec

import (
	"fmt"
	"path/filepath"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/jsonscan"
)

// Limits on a pipeline, children and expanded aliases included.
const (
	maxFileSize  = 4 << 20
	maxTotalSize = 8 * maxFileSize
	maxTaskDepth = maxDepth / 2 // a group takes a list and an object
	maxDepth     = 100
	maxValues    = 200_000
	maxTasks     = 20_000
	maxKeys      = 100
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
	if !isJSON(name, document) {
		return parseYAML(document)
	}
	if err := cli.CheckJSON(document); err != nil {
		return nil, err
	}
	r := &jsonReader{scanner: jsonscan.New([]byte(document)), document: document, line: 1}
	root := r.value(0)
	return root, r.err
}

func isJSON(name, document string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".json":
		return true
	case ".yaml", ".yml":
		return false
	}
	return strings.HasPrefix(strings.TrimSpace(document), "{")
}

// sizeGuard stops a document that nests or multiplies without reason.
type sizeGuard struct {
	values int
	err    error
}

// count counts one more value, and sets err if that passes a limit.
func (g *sizeGuard) count(line, depth int) {
	g.values++
	switch {
	case g.err != nil:
	case depth > maxDepth:
		g.err = fmt.Errorf("line %d: nested deeper than the limit of %d levels", line, maxDepth)
	case g.values > maxValues:
		g.err = fmt.Errorf("line %d: more than the limit of %d values, counting each use of an alias", line, maxValues)
	}
}

type jsonReader struct {
	sizeGuard
	scanner  jsonscan.Scanner
	document string
	line     int
	counted  int // the offset up to which line has counted
}

func (r *jsonReader) value(depth int) *node {
	s := &r.scanner
	r.line += strings.Count(r.document[r.counted:s.Pos()], "\n")
	r.counted = s.Pos()
	n := &node{shape: literal, line: r.line}
	r.count(r.line, depth)
	if r.err != nil {
		return n
	}
	switch s.Peek() {
	case '{':
		n.shape = object
		for key := range s.Object() {
			item := r.value(depth + 1)
			item.key = string(key)
			n.items = append(n.items, item)
		}
	case '[':
		n.shape = list
		for range s.Array() {
			n.items = append(n.items, r.value(depth+1))
		}
	case '"':
		n.shape = str
		n.text = s.Value().String()
	case 'n':
		n.shape = null
	default:
		n.text = string(s.Value())
	}
	return n
}
