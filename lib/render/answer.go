package render

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	tables "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"

	"perclst/lib/text"
)

// maxMarkdown is the size past which an answer is shown as it is: odd Markdown can take quadratic time to parse.
const maxMarkdown = 64 << 10

// Answer draws a model's text with no final newline: as Markdown on a terminal, and elsewhere as it is.
// goldmark only parses. The libraries that also draw load a syntax highlighter, which would slow every command's start.
func (s Style) Answer(answer string) string {
	answer = text.Safe(answer)
	source := []byte(answer)
	if !s.Terminal || len(source) > maxMarkdown || json.Valid(source) {
		return answer
	}
	tree := parser.New(parser.WithExtensions(extension.NewTableParser())).Parse(source)
	return strings.Join(document{s, source}.blocks(tree, s.Width, true), "\n")
}

// document is parsed Markdown that is being drawn.
type document struct {
	Style
	source []byte
}

// blocks draws the children of a node as lines. spaced puts a blank line between them.
func (d document) blocks(parent ast.Node, width int, spaced bool) []string {
	var lines []string
	for child := range parent.Children() {
		if spaced && lines != nil {
			lines = append(lines, "")
		}
		lines = append(lines, d.block(child, max(width, 10))...)
	}
	return lines
}

func (d document) block(node ast.Node, width int) []string {
	switch n := node.(type) {
	case *ast.Heading:
		marks := span{strings.Repeat("#", n.Level) + " ", d.accent}
		return d.wrap(append([]span{marks}, d.spans(n, d.accent)...), width)
	case *ast.CodeBlock: // neither wrapped nor indented, so that it can be copied
		lines := append([]string{d.Dim("```" + n.Info.Str(d.source))}, splitLines(n.Value.Str(d.source))...)
		return append(lines, d.Dim("```"))
	case *ast.HTMLBlock:
		return splitLines(n.Value.Str(d.source))
	case *ast.LinkReferenceDefinition:
		return []string{d.Dim("[" + n.Label.Str(d.source) + "]: " + n.Destination.Str(d.source))}
	case *ast.ThematicBreak:
		return []string{d.Dim(strings.Repeat("─", min(width, 40)))}
	case *ast.Blockquote:
		return hang(d.Dim("│ "), d.Dim("│ "), d.blocks(n, width-2, true))
	case *ast.List:
		return d.list(n, width)
	case *tables.Table:
		return d.table(n, width)
	}
	return d.wrap(d.spans(node, ""), width)
}

func splitLines(s string) []string { return strings.Split(strings.TrimSuffix(s, "\n"), "\n") }

// hang puts first before the first line, and rest before each other.
func hang(first, rest string, lines []string) []string {
	if len(lines) == 0 {
		return []string{first}
	}
	lines[0] = first + lines[0]
	for i := 1; i < len(lines); i++ {
		lines[i] = rest + lines[i]
	}
	return lines
}

func (d document) list(list *ast.List, width int) []string {
	var lines []string
	number := list.Start
	for item := range list.Children() {
		if !list.IsTight && lines != nil {
			lines = append(lines, "")
		}
		bullet := "• "
		if list.IsOrdered() {
			bullet = strconv.Itoa(number) + ". "
			number++
		}
		indent := strings.Repeat(" ", text.Width(bullet))
		lines = append(lines, hang(bullet, indent, d.blocks(item, width-len(indent), !list.IsTight))...)
	}
	return lines
}

// table lines up the cells, and wraps those of the widest columns until it fits.
func (d document) table(table *tables.Table, width int) []string {
	rows := d.cells(table, bold)
	var plain [][]string
	columns := 0
	for _, row := range rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = plainText(cell)
		}
		plain = append(plain, texts)
		columns = max(columns, len(row))
	}
	widths := fit(plain, columns, width)
	rules := make([][]span, columns)
	for i, columnWidth := range widths {
		rules[i] = []span{{strings.Repeat("─", columnWidth), dim}}
	}
	var lines []string
	for i, row := range rows {
		lines = append(lines, d.tableRow(row, widths)...)
		if i == 0 {
			lines = append(lines, d.tableRow(rules, widths)...)
		}
	}
	return lines
}

// cells returns the rows under a part of a table. The first is drawn with headerCode.
func (d document) cells(part ast.Node, headerCode string) (rows [][][]span) {
	var row [][]span
	for child := range part.Children() {
		if child.Kind() == tables.KindTableCell {
			row = append(row, d.spans(child, headerCode))
			continue
		}
		rows = append(rows, d.cells(child, headerCode)...)
		headerCode = ""
	}
	if row != nil {
		rows = append(rows, row)
	}
	return rows
}

func (d document) tableRow(row [][]span, widths []int) []string {
	var lines []string
	start := 0
	for column, cell := range row {
		for i, part := range d.wrap(cell, widths[column]) {
			if i == len(lines) {
				lines = append(lines, "")
			}
			gap := max(start-text.Width(text.WithoutColour(lines[i])), min(column, 1))
			lines[i] += strings.Repeat(" ", gap) + part
		}
		start += widths[column] + 2
	}
	return lines
}
