package board

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"perclst/lib/event"
	"perclst/lib/live"
	"perclst/lib/pipeline/view"
	"perclst/lib/render"
)

// output is the latest events of one run, as lines that fit the screen.
type output struct {
	events [][]byte
	width  int
	lines  []string
}

// update words the events again only if they or the width have changed.
func (o *output) update(r live.Run, style render.Style) {
	if o.width == style.Width && slices.EqualFunc(o.events, r.Recent, bytes.Equal) {
		return
	}
	*o = output{events: r.Recent, width: style.Width}
	log := view.NewLog(style)
	var story strings.Builder
	for _, line := range r.Recent {
		if event.Type(gjson.GetBytes(line, "type").Str) != event.Parked { // it names a command, and the board has a key
			story.WriteString(log.Line(line))
		}
	}
	if told := strings.TrimRight(story.String(), "\n"); told != "" {
		o.lines = strings.Split(ansi.Wrap(withoutTabs(told), style.Width, ""), "\n")
	}
}

// withoutTabs gives every character a width that is known.
func withoutTabs(s string) string { return strings.ReplaceAll(s, "\t", "    ") }
