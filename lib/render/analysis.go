package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"perclst/lib/event"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// chartRows is how many bars the context chart has at most; a longer session has several turns to a bar.
const chartRows = 40

// leastNameWidth is the width of an analysis's first column, in a section with no longer name.
const leastNameWidth = 11

// CostOf formats a cost that claude may not have recorded. One that is partial ends in a plus.
func CostOf(s *transcript.Stats) string {
	switch {
	case s.CostUSD == nil:
		return "-"
	case s.CostPartial:
		return Cost(*s.CostUSD) + "+"
	}
	return Cost(*s.CostUSD)
}

// Millis is Duration for milliseconds.
func Millis(ms int64) string { return Duration(time.Duration(ms) * time.Millisecond) }

func tokenLine(t event.Tokens) string {
	return fmt.Sprintf("%s in, %s out, %s cache read, %s cache write",
		Number(t.Input), Number(t.Output), Number(t.CacheRead), Number(t.CacheCreation))
}

// Analysis draws why a session took the time and the money that it did.
func (s Style) Analysis(a *transcript.Analysis) (string, error) {
	var out strings.Builder
	nameWidth := leastNameWidth
	row := func(name, format string, args ...any) {
		name = text.Line(name, nameWidth)
		padding := strings.Repeat(" ", nameWidth-text.Width(name))
		fmt.Fprintf(&out, "  %s%s %s\n", name, padding, text.Safe(fmt.Sprintf(format, args...)))
	}
	section := func(heading string, names ...string) {
		out.WriteString("\n" + s.Accent(heading) + "\n")
		nameWidth = leastNameWidth
		for _, name := range names {
			nameWidth = max(nameWidth, min(text.Width(text.Safe(name)), s.textWidth()-24))
		}
	}

	row("turns", "%s, %s, %s", text.Count(a.Turns.Prompts, "prompt"),
		text.Count(a.Turns.Commands, "command"), text.Count(a.Compactions, "compaction"))
	row("API calls", "%s", Number(a.Turns.APICalls))
	row("tokens", "%s", tokenLine(event.Tokens(a.Tokens.Totals)))
	row("cache hits", "%.0f%% of input", 100*a.CacheHitRate)
	row("context", "%s tokens at the last call", Number(a.Tokens.Context))
	if sub := a.Subagents; sub.APICalls > 0 {
		row("subagents", "%s, %s, %d%% of tokens", text.Count(sub.APICalls, "API call"),
			text.Count(sub.ToolCalls, "tool call"), 100*sub.Tokens.All()/max(1, a.Tokens.All()))
	}
	row("duration", "%s in turns, %s from first to last", Millis(a.ActiveMS), Millis(a.DurationMS))
	switch {
	case a.CostUSD == nil:
		row("cost", "not recorded by claude")
	case a.CostPartial:
		row("cost", "at least %s: the last run has not recorded its total", Cost(*a.CostUSD))
	default:
		row("cost", "%s", Cost(*a.CostUSD))
	}
	if a.Unfinished > 0 {
		row("note", "%s recorded before the reply ended, so output may be higher",
			text.Count(a.Unfinished, "call"))
	}

	if len(a.Models) > 0 {
		section("Models", slices.Collect(maps.Keys(a.Models))...)
	}
	for _, model := range slices.Sorted(maps.Keys(a.Models)) {
		use := a.Models[model]
		row(model, "%s: %s", text.Count(use.APICalls, "call"), tokenLine(event.Tokens(use.Tokens)))
	}
	if len(a.Tools) > 0 {
		section("Tools", slices.Collect(maps.Keys(a.Tools))...)
	}
	mostUsedFirst := func(x, y string) int { return cmp.Or(a.Tools[y]-a.Tools[x], cmp.Compare(x, y)) }
	for _, tool := range slices.SortedFunc(maps.Keys(a.Tools), mostUsedFirst) {
		row(tool, "%s, %s", text.Count(a.Tools[tool], "call"), text.Count(a.ErrorsByTool[tool], "error"))
	}
	if len(a.LargestResults) > 0 {
		section("Largest tool results")
	}
	for _, use := range a.LargestResults {
		row(text.Bytes(int64(use.ResultBytes)), "%s", text.Line(use.Label, s.textWidth()-15))
	}
	if len(a.Growth) > 0 {
		section("Context by turn (numbered as for rewind)")
	}
	err := s.chart(&out, a)
	return out.String(), err
}

func (s Style) chart(out *strings.Builder, a *transcript.Analysis) error {
	const barWidth = 24
	largest := 1
	for _, turn := range a.Growth {
		largest = max(largest, turn.ContextTokens)
	}
	turnsPerBar := len(a.Growth)/(chartRows+1) + 1
	nameWidth := len(fmt.Sprint(len(a.Growth)))*min(turnsPerBar, 2) + 1
	for group := range slices.Chunk(a.Growth, turnsPerBar) {
		var bar transcript.TurnSize
		for _, turn := range group {
			bar.ContextTokens = max(bar.ContextTokens, turn.ContextTokens)
			bar.DurationMS += turn.DurationMS
			bar.Compacted = bar.Compacted || turn.Compacted
		}
		first, err := a.Tree.Turn(group[0].Index, transcript.PromptOnly)
		if err != nil {
			return err
		}
		name, note := fmt.Sprint(first.Index), first.Prompt
		if len(group) > 1 {
			name += fmt.Sprint("-", group[len(group)-1].Index)
		}
		if bar.Compacted {
			note = "[compacted] " + note
		}
		filled := min(barWidth, max(0, (bar.ContextTokens*barWidth+largest-1)/largest))
		figures := fmt.Sprintf(" %9s %7s  ", Number(bar.ContextTokens), Millis(bar.DurationMS))
		lead := fmt.Sprintf("  %*s ", nameWidth, name)
		drawn := s.Accent(strings.Repeat("█", filled)) + s.Dim(strings.Repeat("·", barWidth-filled))
		noteWidth := max(12, min(s.textWidth(), 120)-len(lead)-barWidth-len(figures))
		fmt.Fprintln(out, lead+drawn+figures+text.Line(note, noteWidth))
	}
	return nil
}
