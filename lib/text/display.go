// Package text reads text as people save it and makes any text safe to show.
package text

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// cells ignores the locale: under ja_JP the default doubles the width of ─│…●.
var cells = &runewidth.Condition{StrictEmojiNeutral: true}

// Live reports whether a terminal would act on r instead of showing it.
func Live(r rune) bool {
	if r < 0x80 {
		return r < ' ' && r != '\n' && r != '\t' || r == 0x7f
	}
	return r <= 0x9f || r == '\u2028' || r == '\u2029' || unicode.Is(unicode.Bidi_Control, r)
}

// Safe spells out control and bidirectional characters, keeping newlines and tabs.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, Live) {
		return s
	}
	var safe strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case !Live(r):
			safe.WriteRune(r)
		case r < 0x80:
			fmt.Fprintf(&safe, `\x%02x`, r)
		default:
			fmt.Fprintf(&safe, `\u%04x`, r)
		}
	}
	return safe.String()
}

// Line makes s safe and folds it into one line of at most width cells; a width of 0 is no limit.
func Line(s string, width int) string {
	var line []byte
	for word := range strings.FieldsSeq(s) {
		if len(line) > 0 {
			line = append(line, ' ')
		}
		line = append(line, word...)
		// No sane text needs more bytes than this for a cell, and s may be megabytes.
		if enough := (width + 1) * 16; width > 0 && len(line) > enough {
			line = line[:enough]
			break
		}
	}
	return Fit(Safe(string(line)), width)
}

// Fit cuts s to at most width cells, marking the cut; a width of 0 is no limit.
func Fit(s string, width int) string {
	if width <= 0 || len(s) <= width {
		return s
	}
	return cells.Truncate(s, width, "…")
}

// Head returns at most n characters of s, marking a cut; an n of 0 is no limit.
func Head(s string, n int) string {
	count := 0
	for i := range s {
		count++
		if n > 0 && count > n {
			return s[:i] + "…"
		}
	}
	return s
}

// Width returns the number of terminal cells that s takes.
func Width(s string) int { return cells.StringWidth(s) }

// SafeWriter makes whole lines Safe on their way to a terminal.
type SafeWriter struct {
	To      io.Writer
	partial []byte
}

func (w *SafeWriter) Write(p []byte) (int, error) {
	end := bytes.LastIndexByte(p, '\n') + 1
	if end == 0 {
		w.partial = append(w.partial, p...)
		return len(p), nil
	}
	_, err := io.WriteString(w.To, Safe(string(append(w.partial, p[:end]...))))
	w.partial = append(w.partial[:0], p[end:]...)
	return len(p), err
}

// WithoutColour removes the colour codes that programs put in their output.
func WithoutColour(s string) string {
	parts := strings.Split(s, "\x1b[")
	for i := 1; i < len(parts); i++ {
		rest, isColour := strings.CutPrefix(strings.TrimLeft(parts[i], "0123456789;"), "m")
		if isColour {
			parts[i] = rest
		} else {
			parts[i] = "\x1b[" + parts[i]
		}
	}
	return strings.Join(parts, "")
}
