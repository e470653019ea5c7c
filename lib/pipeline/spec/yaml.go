package spec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

type yamlReader struct {
	sizeGuard
	anchors map[string]ast.Node
}

func parseYAML(document string) (*node, error) {
	if estimateTokens(document) > maxValues {
		return nil, fmt.Errorf(
			"line 1: more than the limit of %d lines and punctuation marks for YAML; split it into children", maxValues)
	}
	tokens := lexer.Tokenize(document)
	if err := checkTokens(tokens); err != nil {
		return nil, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return nil, fmt.Errorf("line %d: not valid YAML: %s", syntax.GetToken().Position.Line, syntax.GetMessage())
	}
	if err != nil {
		return nil, fmt.Errorf("line 1: not valid YAML: %w", err)
	}
	r := &yamlReader{anchors: map[string]ast.Node{}}
	root := &node{shape: null, line: 1}
	for _, doc := range file.Docs {
		if _, isDirective := doc.Body.(*ast.DirectiveNode); doc.Body == nil || isDirective {
			continue
		}
		if root.shape != null {
			line := doc.Body.GetToken().Position.Line
			return nil, fmt.Errorf("line %d: a second YAML document; a file holds one pipeline", line)
		}
		root = r.value(doc.Body, 0)
	}
	return root, r.err
}

// estimateTokens comes before the lexer, which takes half a kilobyte for each token.
func estimateTokens(document string) (count int) {
	for _, mark := range []string{"\n", ",", "[", "]", "{", "}", "&", "*", "!", "? ", "- ", ": ", `"`, "'"} {
		count += strings.Count(document, mark)
	}
	return count
}

// block is a list or an object that is written by indentation.
type block struct{ column, keys int }

// enterBlock returns the blocks that are open at an entry in this column. The entry's own is the last.
func enterBlock(open []block, column int) []block {
	for len(open) > 0 && open[len(open)-1].column > column {
		open = open[:len(open)-1]
	}
	if len(open) == 0 || open[len(open)-1].column < column {
		open = append(open, block{column: column})
	}
	return open
}

// checkTokens refuses what would slow the parser, which recurses on nesting and on each key.
func checkTokens(tokens token.Tokens) error {
	var guard sizeGuard
	var blocks []block
	brackets := 0
	for _, t := range tokens {
		line := t.Position.Line
		switch {
		case t.Type == token.TagType && t.NextType() == token.TagType:
			return fmt.Errorf("line %d: not valid YAML: a value has one tag at most", line)
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(0, brackets-1)
		case t.Type == token.SequenceEntryType:
			blocks = enterBlock(blocks, t.Position.Column)
		case t.Type == token.MappingKeyType || t.NextType() == token.MappingValueType && brackets == 0:
			blocks = enterBlock(blocks, t.Position.Column)
			own := &blocks[len(blocks)-1]
			own.keys++
			if own.keys > maxKeys {
				return fmt.Errorf("line %d: an object with more than the limit of %d keys", line, maxKeys)
			}
		default:
			continue
		}
		guard.count(line, brackets+len(blocks))
		if guard.err != nil {
			return guard.err
		}
	}
	return nil
}

func (r *yamlReader) value(source ast.Node, depth int) *node {
	n := &node{shape: null}
	if source == nil || source.GetToken() == nil {
		return n
	}
	n.line = source.GetToken().Position.Line
	r.count(n.line, depth)
	if r.err != nil {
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
		if tag := source.Start.Value; !strings.HasPrefix(tag, "!!") { // `command: ! grep x` would lose its meaning
			r.err = fmt.Errorf("line %d: YAML reads %s as a tag; quote text that starts that way", n.line, tag)
		}
		n = r.value(source.Value, depth+1)
	case *ast.MappingNode:
		n.shape = object
		n.items = r.fields(source.Values, depth)
	case *ast.SequenceNode:
		n.shape = list
		for _, item := range source.Values {
			n.items = append(n.items, r.value(item, depth+1))
		}
	case *ast.LiteralNode:
		n.shape = str
		n.text = source.Value.Value
	case *ast.StringNode:
		n.shape = str
		n.text = withTabs(source.Token, source.Value)
	case *ast.NullNode:
	default: // YAML has no quotes to tell `command: true` from a boolean, so it may serve as either
		n.shape = str
		n.text = withTabs(source.GetToken(), source.GetToken().Value)
	}
	return n
}

// withTabs returns a value's text. The lexer drops the tabs inside one that has no quotes, so that is folded anew.
func withTabs(t *token.Token, lexed string) string {
	written := strings.TrimSpace(t.Origin)
	if t.Indicator == token.QuotedScalarIndicator || !strings.Contains(written, "\t") {
		return lexed
	}
	var folded strings.Builder
	separator := ""
	for line := range strings.Lines(written) {
		line = strings.Trim(line, " \t\n")
		if line == "" {
			folded.WriteString("\n")
			separator = ""
			continue
		}
		folded.WriteString(separator + line)
		separator = " "
	}
	return folded.String()
}

// fields applies merge keys: an object's own keys win, then earlier merges.
func (r *yamlReader) fields(pairs []*ast.MappingValueNode, depth int) []*node {
	var own, merged []*node
	for _, pair := range pairs {
		value := r.value(pair.Value, depth+1)
		switch {
		case !pair.Key.IsMergeKey():
			key := r.value(pair.Key, depth+1)
			value.key = key.text
			value.line = key.line
			own = append(own, value)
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
			own = append(own, field)
			taken[field.key] = true
		}
	}
	return own
}
