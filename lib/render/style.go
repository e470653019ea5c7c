// Package render draws perclst's text output.
package render

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"perclst/lib/config"
)

// Style is how one output is drawn.
type Style struct {
	Terminal bool
	Width    int // 0 unless Terminal
	colour   bool
	accent   string
}

// StyleOf returns the style for out.
func StyleOf(out *os.File, c *config.Config) Style {
	width, _, err := term.GetSize(int(out.Fd()))
	if err != nil {
		return Style{}
	}
	if width == 0 {
		width = 80
	}
	rgb, _ := strconv.ParseUint(strings.TrimPrefix(c.HeaderColor, "#"), 16, 24) // the config has checked it
	return Style{
		Terminal: true, Width: width,
		colour: !c.NoColor && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
		accent: fmt.Sprintf("1;38;2;%d;%d;%d", rgb>>16, rgb>>8&0xff, rgb&0xff),
	}
}

// Narrowed returns the style for text that has so many cells before each line.
func (s Style) Narrowed(cells int) Style {
	if s.Terminal {
		s.Width = max(20, s.Width-cells)
	}
	return s
}

// IsTerminal reports whether file is a terminal.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func (s Style) paint(code, text string) string {
	if !s.colour || code == "" || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Accent draws a heading.
func (s Style) Accent(text string) string { return s.paint(s.accent, text) }

// Dim draws what matters less.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Bad draws a failure.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Good draws a success.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Number groups the digits of n.
func Number(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Duration rounds d to what a person wants to know.
func Duration(d time.Duration) string {
	if d < time.Minute {
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return d.Round(time.Second).String()
}

// Cost formats dollars.
func Cost(usd float64) string {
	if usd >= 1 {
		return fmt.Sprintf("$%.2f", usd)
	}
	return fmt.Sprintf("$%.4f", usd)
}

// Age says how long ago t was.
func Age(t time.Time) string {
	switch minutes := int(time.Since(t).Minutes()); {
	case t.IsZero():
		return "-"
	case minutes < 1:
		return "now"
	case minutes < 60:
		return strconv.Itoa(minutes) + "m"
	case minutes < 48*60:
		return strconv.Itoa(minutes/60) + "h"
	default:
		return strconv.Itoa(minutes/(24*60)) + "d"
	}
}
