package board

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"perclst/lib/live"
	"perclst/lib/render"
	"perclst/lib/text"
)

// Header names the cells of a Row.
var Header = []string{"ID", "NAME", "STATUS", "TIME", "COST", "CTX", "FILES", "ACTIVITY"}

// Row is a run as ps prints it. On a terminal, a pipeline's agents are set in under it.
func Row(style render.Style, r live.Run) []string {
	name := "-"
	if r.Name != nil {
		name = *r.Name
	}
	if style.Terminal {
		name = nameCell(style, r, name)
	}
	return []string{
		r.ShortID(), name, string(r.Status), elapsed(time.Duration(r.ElapsedMS) * time.Millisecond),
		render.Cost(r.CostUSD), tokens(r.ContextTokens), strconv.Itoa(r.FilesChanged), cmp.Or(r.Activity, "-"),
	}
}

// nameCell keeps a long name from crowding out the activity.
func nameCell(style render.Style, r live.Run, name string) string {
	if r.RunID != "" {
		name = "└ " + name
	}
	return text.Line(name, max(10, style.Width/6))
}

func elapsed(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	switch {
	case d < time.Minute:
		return fmt.Sprintf("%ds", seconds)
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	}
	return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
}

func tokens(count int) string {
	switch {
	case count == 0:
		return "-"
	case count < 1000:
		return strconv.Itoa(count)
	}
	return strconv.Itoa((count+500)/1000) + "k"
}
