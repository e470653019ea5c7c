package board

import (
	"context"
	"strings"
	"syscall"
	"time"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"perclst/lib/fault"
	"perclst/lib/live"
	"perclst/lib/text"
	"perclst/lib/tty"
)

func (b *board) press(key tea.KeyPressMsg) tea.Cmd {
	b.notice = ""
	switch name := key.String(); {
	case name == "ctrl+z":
		return tea.Suspend
	case b.mode == composing:
		return b.compose(key)
	case name == "ctrl+c":
		b.failure = fault.Signalled(syscall.SIGINT)
	case b.mode == confirmingStop:
		return b.confirmStop(name)
	case b.mode == readingDiff:
		b.moveInDiff(name)
	default:
		return b.command(name)
	}
	return nil
}

// confirmStop does not take the end of a word, such as "busy", for consent.
func (b *board) confirmStop(key string) tea.Cmd {
	b.mode = choosing
	if key != "y" && key != "Y" {
		return nil
	}
	if time.Since(b.askedAt) < tty.GlanceTime {
		b.notice = "Not stopped: y came too soon after s."
		return nil
	}
	return b.begin("Stopping…", b.stop)
}

func (b *board) command(key string) tea.Cmd {
	switch key {
	case "q":
		return tea.Quit
	case "up", "k":
		b.choose(b.place() - 1)
	case "down", "j":
		b.choose(b.place() + 1)
	case "home", "g":
		b.choose(0)
	case "end", "G":
		b.choose(len(b.runs))
	case "tab":
		b.chooseNextQuestion()
	case "pgup":
		b.scroll += b.pageHeight()
	case "pgdown":
		b.scroll -= b.pageHeight()
	case "a", "enter", "m", "d", "s":
		return b.act(key)
	}
	return nil
}

func (b *board) act(key string) tea.Cmd {
	switch {
	case b.chosen.ID == "":
		b.notice = "Nothing is running."
	case key == "d":
		return b.begin("Comparing…", b.compare)
	case b.chosen.Ended():
		b.notice = b.chosen.Title() + " has ended."
	case key == "s":
		b.mode = confirmingStop
		b.askedAt = time.Now()
	case key == "m":
		b.mode = composing
	case b.chosen.Questions == nil:
		b.notice = b.chosen.Title() + " has no question waiting."
	default:
		return b.answer()
	}
	return nil
}

// begin runs an action on the chosen run, while the board goes on.
func (b *board) begin(notice string, action func(context.Context, live.Run) outcome) tea.Cmd {
	b.notice = notice
	chosen := b.chosen
	return func() tea.Msg { return action(b.ctx, chosen) }
}

func (b *board) chooseNextQuestion() {
	for step := range len(b.runs) {
		if row := (b.place() + 1 + step) % len(b.runs); b.runs[row].Questions != nil {
			b.choose(row)
			return
		}
	}
	b.notice = "No question is waiting."
}

func (b *board) compose(key tea.KeyPressMsg) tea.Cmd {
	switch key.String() {
	case "esc", "ctrl+c":
		b.mode = choosing
		b.draft = ""
	case "enter":
		words := text.LF(b.draft)
		b.mode = choosing
		b.draft = ""
		if strings.TrimSpace(words) != "" {
			return b.begin("Sending…", func(ctx context.Context, to live.Run) outcome { return b.send(ctx, to, words) })
		}
	case "backspace", "ctrl+h":
		_, size := utf8.DecodeLastRuneInString(b.draft)
		b.draft = b.draft[:len(b.draft)-size]
	case "ctrl+w":
		b.draft = b.draft[:strings.LastIndex(strings.TrimRight(b.draft, " "), " ")+1]
	case "ctrl+u":
		b.draft = ""
	default:
		b.draft += key.Text
	}
	return nil
}

func (b *board) moveInDiff(key string) {
	switch key {
	case "q", "esc", "d":
		b.mode = choosing
		b.diff = nil
		b.scroll = 0
	case "up", "k":
		b.scroll--
	case "down", "j", "enter":
		b.scroll++
	case "pgup", "b":
		b.scroll -= b.pageHeight()
	case "pgdown", "space":
		b.scroll += b.pageHeight()
	case "home", "g":
		b.scroll = 0
	case "end", "G":
		b.scroll = len(b.diff)
	}
}
