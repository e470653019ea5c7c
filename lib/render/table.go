package render

import (
	"bufio"
	"io"
	"slices"
	"strings"

	"perclst/lib/text"
)

// Table writes rows lined up and cut to fit a terminal, under a header. Elsewhere
// it writes them whole and tab-separated, with no header, for cut and awk.
func (s Style) Table(w io.Writer, header []string, rows [][]string) error {
	out := bufio.NewWriterSize(w, 64<<10)
	if s.Terminal && len(rows) > 0 {
		rows = append([][]string{header}, rows...)
	}
	for _, row := range rows {
		for i, cell := range row {
			if strings.ContainsFunc(cell, func(r rune) bool { return r < ' ' || r > '~' }) {
				row[i] = text.Line(cell, 0)
			}
		}
	}
	var widths []int
	if s.Terminal {
		widths = fit(rows, len(header), s.Width)
	}
	for n, row := range rows {
		line := strings.Join(row, "\t")
		if s.Terminal {
			line = text.Fit(align(row, widths), s.Width)
			if n == 0 {
				line = s.Accent(line)
			}
		}
		_, _ = out.WriteString(line) // Flush reports it
		_ = out.WriteByte('\n')
	}
	return out.Flush()
}

// fit narrows the widest column until all fit, but none below the length of a short id.
func fit(rows [][]string, columns, available int) []int {
	widths := make([]int, columns)
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], min(text.Width(cell), available))
		}
	}
	total := 2 * (columns - 1)
	for _, width := range widths {
		total += width
	}
	for ; total > available && slices.Max(widths) > 8; total-- {
		widths[slices.Index(widths, slices.Max(widths))]--
	}
	return widths
}

func align(row []string, widths []int) string {
	var line strings.Builder
	for i, cell := range row {
		cell = text.Fit(cell, widths[i])
		line.WriteString(cell + strings.Repeat(" ", max(0, widths[i]-text.Width(cell))+2))
	}
	return strings.TrimRight(line.String(), " ")
}
