package board

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"perclst/lib/event"
	"perclst/lib/live"
	"perclst/lib/render"
	"perclst/lib/text"
)

func anyWords(t *rapid.T) string {
	pieces := []string{"a", "word ", "日本語", "👩‍💻", "\n", "\r", "\t", "\x1b[2J", "\x1b]0;x\x07", "\u009b", "\u202e"}
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "words"), "")
}

func anyRuns(t *rapid.T) (runs []live.Run) {
	for i := range rapid.IntRange(0, 8).Draw(t, "runs") {
		said, _ := json.Marshal(event.Event{Type: event.Text, Text: anyWords(t)})
		runs = append(runs, live.Run{
			ID: fmt.Sprint(i), Name: text.OrNull(anyWords(t)), Status: event.Active, Activity: anyWords(t),
			Recent: [][]byte{said},
		})
	}
	return runs
}

func anyMessage(t *rapid.T) tea.Msg {
	switch rapid.IntRange(0, 6).Draw(t, "kind") {
	case 0:
		return tea.WindowSizeMsg{Width: rapid.IntRange(1, 100).Draw(t, "w"), Height: rapid.IntRange(1, 30).Draw(t, "h")}
	case 1:
		return looked{runs: anyRuns(t)}
	case 2:
		return tea.PasteMsg{Content: anyWords(t)}
	case 3:
		patch := text.Safe(anyWords(t))
		return outcome{runID: "0", notice: anyWords(t), patch: patch, warnings: anyWords(t)}
	}
	keys := []rune{'j', 'k', 'G', 'm', 's', 'q', tea.KeyPgUp, tea.KeyPgDown, tea.KeyTab, tea.KeyEscape, tea.KeyEnter}
	return tea.KeyPressMsg{Code: rapid.SampledFrom(keys).Draw(t, "key")}
}

func TestAnyScreenFitsAndHoldsOnlyText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := &board{style: render.Style{Terminal: true, Width: 80}, height: 24}
		for range 30 {
			b.Update(anyMessage(t))
			lines := strings.Split(b.View().Content, "\n")
			if len(lines) > b.height {
				t.Fatalf("%d lines on a screen of %d", len(lines), b.height)
			}
			for _, line := range lines {
				if ansi.StringWidth(line) > b.style.Width || strings.ContainsFunc(line, text.Live) {
					t.Fatalf("on a screen %d wide: %q", b.style.Width, line)
				}
			}
		}
	})
}

func TestAConfirmationStaysWithItsRun(t *testing.T) {
	b := &board{style: render.Style{Terminal: true, Width: 80}, height: 24}
	first, second := live.Run{ID: "first", Status: event.Active}, live.Run{ID: "second", Status: event.Active}
	b.Update(looked{runs: []live.Run{first, second}})
	b.Update(tea.KeyPressMsg{Code: 's'})
	b.Update(looked{runs: []live.Run{second}})
	if got := b.prompt(); got != "Stop first? [y/N]" {
		t.Errorf("it asks %q", got)
	}
}
