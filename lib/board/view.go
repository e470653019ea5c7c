package board

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"perclst/lib/event"
	"perclst/lib/render"
	"perclst/lib/text"
)

const (
	frameLines = 5 // the heading, the table's header, the divider, the notice and the line of keys
	nameWidth  = 24
	narrow     = 70 // a screen with fewer columns has no room for context and files
)

// View is part of tea.Model.
func (b *board) View() tea.View {
	screen := tea.NewView("")
	screen.AltScreen = true
	if b.height == 0 { // the size comes next
		return screen
	}
	lines := slices.Concat(b.top(), b.visiblePage(), []string{b.noticeLine(), b.prompt()})
	lines = lines[max(0, len(lines)-b.height):]
	for i, line := range lines {
		lines[i] = ansi.Truncate(withoutTabs(line), b.style.Width, "…")
	}
	screen.SetContent(strings.Join(lines, "\n"))
	if b.mode == composing {
		screen.Cursor = tea.NewCursor(ansi.StringWidth(b.prompt()), len(lines)-1) // where an input method draws
	}
	return screen
}

func (b *board) top() []string {
	if b.mode == readingDiff {
		last := min(b.scroll+b.pageHeight(), len(b.diff))
		place := fmt.Sprintf("lines %d-%d of %d", b.scroll+1, last, len(b.diff))
		return []string{b.style.Accent("Diff of " + text.Line(b.chosen.Title(), nameWidth) + " · " + place)}
	}
	return slices.Concat([]string{b.heading()}, b.table(), []string{b.divider()})
}

// heading counts a pipeline once, and not its agents again.
func (b *board) heading() string {
	counts := map[event.Status]int{}
	cost := 0.0
	for _, r := range b.runs {
		if r.RunID == "" && !r.Ended() {
			counts[r.Status]++
			cost += r.CostUSD
		}
	}
	if len(counts) == 0 {
		return "Nothing is running."
	}
	return fmt.Sprintf("%d active · %d waiting · %s so far",
		counts[event.Active], counts[event.Waiting], render.Cost(cost))
}

// tableHeight is the rows that are shown. Up to half the screen is theirs.
func (b *board) tableHeight() int { return min(len(b.runs), max(1, (b.height-frameLines+1)/2)) }

// table returns the header, and the rows around the chosen one. To leave room, a run's id shows in the divider.
func (b *board) table() []string {
	if len(b.runs) == 0 {
		return []string{""}
	}
	first := min(max(0, b.place()-b.tableHeight()/2), len(b.runs)-b.tableHeight())
	shown := b.runs[first : first+b.tableHeight()]
	var rows [][]string
	for _, r := range shown {
		rows = append(rows, b.columns(nameCell(b.style, r, r.Title()), Row(b.style, r)))
	}
	narrower := b.style
	narrower.Width = max(1, b.style.Width-2)
	var drawn strings.Builder
	_ = narrower.Table(&drawn, b.columns(Header[1], Header), rows) // a Builder takes everything
	cells := strings.Split(drawn.String(), "\n")

	lines := []string{"  " + cells[0]}
	for i, r := range shown {
		line := "  " + cells[i+1]
		if r.ID == b.chosen.ID {
			line = "> " + cells[i+1]
		}
		switch {
		case r.Questions != nil:
			line = b.style.Accent(line)
		case r.Status == event.Failed:
			line = b.style.Bad(line)
		case r.Ended():
			line = b.style.Dim(line)
		}
		lines = append(lines, line)
	}
	return lines
}

// columns picks the cells of a row of ps that the board has room for.
func (b *board) columns(name string, row []string) []string {
	status, elapsed, cost, context, files, activity := row[2], row[3], row[4], row[5], row[6], row[7]
	if b.style.Width < narrow {
		return []string{name, status, elapsed, cost, activity}
	}
	return []string{name, status, elapsed, cost, context, files, activity}
}

func (b *board) divider() string {
	if b.chosen.ID == "" {
		return ""
	}
	facts := []string{b.chosen.ShortID()}
	if b.chosen.Name != nil {
		facts = append(facts, text.Line(b.chosen.Title(), 0))
	}
	if len(b.runs) > b.tableHeight() {
		facts = append(facts, fmt.Sprintf("row %d of %d", b.place()+1, len(b.runs)))
	}
	if b.scroll > 0 {
		facts = append(facts, text.Count(b.scroll, "line")+" back")
	}
	label := "── " + strings.Join(facts, " · ") + " "
	return b.style.Dim(label + strings.Repeat("─", max(0, b.style.Width-ansi.StringWidth(label))))
}

// page is the text that scrolls.
func (b *board) page() []string {
	if b.mode == readingDiff {
		return b.diff
	}
	return b.output.lines
}

func (b *board) pageHeight() int {
	if b.mode == readingDiff {
		return max(0, b.height-3)
	}
	return max(0, b.height-frameLines-b.tableHeight())
}

func (b *board) visiblePage() []string {
	page, visible := b.page(), make([]string, b.pageHeight())
	first := b.scroll
	if b.mode != readingDiff {
		first = max(0, len(page)-len(visible)-b.scroll)
	}
	copy(visible, page[first:])
	return visible
}

// noticeLine says how the last action went, or else gives a question the whole width.
func (b *board) noticeLine() string {
	if b.notice == "" && b.mode == choosing && b.chosen.Questions != nil {
		return b.style.Accent(text.Line(b.chosen.Activity, 0))
	}
	return text.Line(b.notice, 0)
}

func (b *board) prompt() string {
	title := text.Line(b.chosen.Title(), nameWidth)
	switch {
	case b.mode == composing:
		line := "To " + title + ": " + withoutTabs(text.Safe(strings.ReplaceAll(text.LF(b.draft), "\n", "↵")))
		if excess := ansi.StringWidth(line) - b.style.Width + 1; excess > 0 {
			return ansi.TruncateLeft(line, excess+2, "…")
		}
		return line
	case b.mode == confirmingStop && b.chosen.RunID != "":
		return "Stop " + title + " and its whole pipeline? [y/N]"
	case b.mode == confirmingStop:
		return "Stop " + title + "? [y/N]"
	case b.mode == readingDiff:
		return b.style.Dim("↑↓ PgUp PgDn scroll · q back")
	}
	return b.style.Dim("↑↓ move · a answer · m message · d diff · s stop · PgUp scroll · q quit")
}
