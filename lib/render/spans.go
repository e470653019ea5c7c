package render

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/ast"

	"perclst/lib/text"
)

// The terminal's codes for how text is drawn.
const (
	bold      = "1"
	dim       = "2"
	italic    = "3"
	underline = "4"
	cyan      = "36"
)

// span is text that is safe on a terminal, and the codes that it is drawn with.
type span struct{ text, code string }

func plainText(spans []span) string {
	var all strings.Builder
	for _, s := range spans {
		all.WriteString(s.text)
	}
	return all.String()
}

// mix adds a code to others.
func mix(codes, code string) string {
	if codes == "" {
		return code
	}
	const most = 40 // emphasis can be nested without end
	if len(codes) > most {
		return codes
	}
	return codes + ";" + code
}

// spans flattens the text under a node. It is made safe again, because an entity such as &#27; has been decoded.
func (d document) spans(parent ast.Node, code string) []span {
	var spans []span
	add := func(content, code string) { spans = append(spans, span{text.Safe(content), code}) }
	link := func(node ast.Node, address string) {
		label := d.spans(node, mix(code, underline))
		spans = append(spans, label...)
		if plainText(label) != address { // a label must not hide where it leads
			add(" ("+address+")", dim)
		}
	}
	for child := range parent.Children() {
		switch n := child.(type) {
		case *ast.Text:
			add(n.Value.Value(d.source), code)
			if n.SoftLineBreak() || n.HardLineBreak() {
				add("\n", "")
			}
		case *ast.CodeSpan:
			if d.colour {
				add(n.Value.Value(d.source), mix(code, cyan))
			} else {
				add("`"+n.Value.Value(d.source)+"`", "")
			}
		case *ast.Emphasis:
			spans = append(spans, d.emphasis(n, 1, code, italic)...)
		case *ast.Strong:
			spans = append(spans, d.emphasis(n, 2, code, bold)...)
		case *ast.Link:
			link(n, n.Destination.Value(d.source))
		case *ast.Image:
			link(n, n.Destination.Value(d.source))
		case *ast.AutoLink:
			add(n.Label.Str(d.source), mix(code, underline))
		case *ast.RawHTML: // more often a type such as Vec<T>
			add(n.Value.Str(d.source), code)
		}
	}
	return spans
}

// emphasis keeps the marks where no colour can stand for them, and where
// they are probably a part of the text, as in __init__.py, 2*3*4 and src/**/*.go.
func (d document) emphasis(node ast.Node, marks int, codes, code string) []span {
	before, from := string(d.source[max(0, node.Pos()-1):max(0, node.Pos())]), d.source[max(0, node.Pos()):]
	mark := "*"
	if len(from) > 0 && from[0] == '_' {
		mark = "_"
	}
	inWord := strings.ContainsFunc(before, func(r rune) bool {
		return r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '/' || r == '.')
	})
	if d.colour && mark == "*" && !inWord {
		return d.spans(node, mix(codes, code))
	}
	kept := []span{{strings.Repeat(mark, marks), codes}}
	return slices.Concat(kept, d.spans(node, codes), kept)
}

// words splits spans where a line may break: around each space, newline and wide character.
func words(spans []span) [][]span {
	var all [][]span
	var word []span
	end := func() {
		if word != nil {
			all = append(all, word)
			word = nil
		}
	}
	for _, s := range spans {
		for rest := strings.ReplaceAll(s.text, "\t", " "); rest != ""; {
			piece := firstPiece(rest)
			rest = rest[len(piece):]
			isBlank := piece == " " || piece == "\n"
			if isBlank || startsWide(piece) && !strings.ContainsAny(piece, "、。」）！？") {
				end()
			}
			word = append(word, span{piece, s.code})
			if isBlank {
				end()
			}
		}
	}
	end()
	return all
}

func isBreak(r rune) bool { return r == ' ' || r == '\n' || isWide(r) }

// isWide reports whether r is of a script that is written without spaces.
func isWide(r rune) bool {
	return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) || strings.ContainsRune("、。「」（）！？", r)
}

func startsWide(piece string) bool { return strings.IndexFunc(piece, isWide) == 0 }

// firstPiece returns the text up to the first place to break, or the one character that is such a place.
func firstPiece(s string) string {
	for i, r := range s {
		if isBreak(r) && i > 0 {
			return s[:i]
		}
		if isBreak(r) {
			return string(r)
		}
	}
	return s
}

// wrap fills lines of a width. A longer word, such as an address, stays whole so that it can be copied.
func (d document) wrap(spans []span, width int) []string {
	var lines []string
	var line strings.Builder
	used, spaces := 0, ""
	for _, word := range words(spans) {
		content := plainText(word)
		if content == " " {
			spaces += " "
			continue
		}
		if content == "\n" || used > 0 && used+len(spaces)+text.Width(content) > width {
			lines = append(lines, line.String())
			line.Reset()
			used, spaces = 0, ""
		}
		if content == "\n" {
			continue
		}
		line.WriteString(spaces)
		for _, s := range word {
			line.WriteString(d.paint(s.code, s.text))
		}
		used += len(spaces) + text.Width(content)
		spaces = ""
	}
	return append(lines, line.String())
}
