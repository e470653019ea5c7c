// Package tscode reads TypeScript and JavaScript: its functions, and where its tests are.
package tscode

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/tdewolff/parse/v2"
	"github.com/tdewolff/parse/v2/js"
)

// Limits on a source file. Both parsers recurse.
const (
	MaxSize    = 1 << 20
	maxChain   = 20_000 // operators and words with no ; or } between them, which can nest with no bracket
	maxNesting = 500
)

// loaderFor reports false for a file that is no script.
func loaderFor(name string) (api.Loader, bool) {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".ts", ".mts", ".cts":
		return api.LoaderTS, true
	case ".tsx":
		return api.LoaderTSX, true
	case ".js", ".jsx", ".mjs", ".cjs":
		return api.LoaderJSX, true
	}
	return api.LoaderNone, false
}

// usingAsConst is for the second parser, which does not know "using". "const" changes nothing that is counted.
var usingAsConst = strings.NewReplacer(
	"await using ", "const ", ";using ", ";const ", "{using ", "{const ", "}using ", "}const ", "(using ", "(const ",
)

// parseSource has esbuild strip the types and JSX, and parses the JavaScript that is left.
// esbuild also renames a local that shadows an import, so a name is enough to tell them apart.
func parseSource(name, source string) (*js.AST, error) {
	loader, isScript := loaderFor(name)
	if !isScript {
		return nil, fmt.Errorf("%s is not a TypeScript or JavaScript file", name)
	}
	if err := checkNesting(source); err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	result := api.Transform(source, api.TransformOptions{
		Loader: loader, Sourcefile: name, Charset: api.CharsetUTF8, MinifyWhitespace: true,
		JSXFactory: "__element", JSXFragment: "__fragment",
		TsconfigRaw: `{"compilerOptions":{"experimentalDecorators":true}}`,
		Supported: map[string]bool{
			"decorators":        loader != api.LoaderJSX,
			"import-attributes": false, "import-assertions": false, "hashbang": false,
		},
	})
	if len(result.Errors) > 0 {
		problem := result.Errors[0]
		if problem.Location == nil {
			return nil, errors.New(name + ": " + problem.Text)
		}
		at := problem.Location
		return nil, fmt.Errorf("%s:%d:%d: syntax error: %s", name, at.Line, at.Column+1, problem.Text)
	}
	code := usingAsConst.Replace(string(result.Code))
	tree, err := js.Parse(parse.NewInputString(code), js.Options{})
	if err != nil {
		reason, _, _ := strings.Cut(err.Error(), " on line") // of the generated code
		return nil, fmt.Errorf("%s uses syntax that cannot be analysed: %s", name, reason)
	}
	return tree, nil
}

func checkNesting(source string) error {
	depth, chain := 0, 0
	for i, b := range []byte(source) {
		switch b {
		case '(', '[', '{':
			depth++
			chain++
		case ')', ']':
			depth = max(0, depth-1)
		case '}':
			depth = max(0, depth-1)
			chain = 0
		case ';':
			chain = 0
		case '!', '~', '=', '?', '+', '-', '*', ':', '<':
			chain++
		case ' ', '\n', '\t':
			if i > 0 && unicode.IsLower(rune(source[i-1])) {
				chain++
			}
		}
		if depth > maxNesting {
			return fmt.Errorf("is nested deeper than the limit of %d levels", maxNesting)
		}
		if chain > maxChain {
			return fmt.Errorf("has a statement longer than the limit of %d operators and words", maxChain)
		}
	}
	return nil
}

// visitor calls itself on each node of a walk.
type visitor func(js.INode)

func (v visitor) Enter(n js.INode) js.IVisitor {
	v(n)
	return v
}

func (visitor) Exit(js.INode) {}

// stringOf returns the text of a string literal, or of a template up to its first hole.
func stringOf(e js.IExpr) string {
	switch e := e.(type) {
	case *js.LiteralExpr:
		if e.TokenType == js.StringToken {
			return unquote(e.Data)
		}
	case *js.TemplateExpr:
		if len(e.List) > 0 {
			return unquote(e.List[0].Value)
		}
		return unquote(e.Tail)
	}
	return ""
}

func unquote(literal []byte) string { return strings.Trim(string(literal), "\"'`") }

// nameOf returns a.b.c for a chain of names, calls left out; else "".
func nameOf(e js.IExpr) string {
	switch e := e.(type) {
	case *js.Var:
		return string(e.Name())
	case *js.LiteralExpr:
		return string(e.Data)
	case js.LiteralExpr:
		return string(e.Data)
	case *js.DotExpr:
		return nameOf(e.X) + "." + nameOf(e.Y)
	case *js.CallExpr:
		return nameOf(e.X)
	}
	return ""
}
