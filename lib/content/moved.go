package content

import (
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// MovedIn returns the edited paths that may hold the only copy of a file that before did not see, such as an ignored
// one under a new name. Both states must have been captured by this process.
func MovedIn(root string, before, after State, edits []Edit) map[string]bool {
	if before.seen == nil || after.seen == nil || len(edits) == 0 {
		return nil
	}
	present := map[string]*node{}
	for _, n := range after.seen.nodes {
		present[n.path] = n
	}
	visible := map[fileID]bool{}
	lostSizes := map[int64]bool{} // of the unseen files that are gone, and may have been copied first
	for _, n := range before.seen.nodes {
		if n.reason == "" {
			visible[n.id] = true
		} else if present[n.path] == nil && n.is(unix.S_IFREG) && n.size > 0 {
			lostSizes[n.size] = true
		}
	}
	moved := map[string]bool{}
	for _, edit := range edits {
		n := present[edit.Path]
		if n == nil || edit.After.Kind != File {
			continue
		}
		copied := edit.Before.Kind == Absent && lostSizes[n.size]
		if copied || !visible[n.id] && born(filepath.Join(root, n.path), time.Unix(0, n.modified)).Before(before.seen.began) {
			moved[edit.Path] = true
		}
	}
	return moved
}
