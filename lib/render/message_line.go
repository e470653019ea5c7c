package render

import (
	"strings"

	"perclst/lib/text"
)

// MessageLine is the footer in which a message to an agent is typed. Of a long draft it shows the end.
func MessageLine(style Style, draft string, questionWaits bool, width int) []string {
	help := style.Dim(text.Fit("Type a message and press Enter. Ctrl-C leaves it running.", width))
	if questionWaits {
		help = style.Accent(text.Fit("A question is waiting. Send your line, or clear it with Ctrl-U.", width))
	}
	typed := []rune(draft)
	typed = typed[max(0, len(typed)-width):]
	for text.Width(visible(typed)) > width-4 {
		typed = typed[1:]
	}
	return []string{"", style.Accent("> ") + visible(typed) + "_", help}
}

func visible(typed []rune) string { return text.Safe(strings.ReplaceAll(string(typed), "\t", " ")) }
