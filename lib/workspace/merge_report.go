package workspace

import (
	"strings"

	"perclst/lib/fault"
	"perclst/lib/text"
)

// WarnOfInterrupted names the undo of each earlier write to the checkout that never ended. Call it after Apply.
func (m *Merge) WarnOfInterrupted(log *fault.Log) {
	for _, id := range m.Interrupted {
		log.Warn("interrupted_write", "An earlier write to these files was interrupted. To undo it: %s",
			UndoCommand(id))
	}
}

// WarnOfWhatStayed names the changes that the last merge did not bring back.
func (w *Worktree) WarnOfWhatStayed(log *fault.Log) {
	if ignored := w.last.ignored; len(ignored) > 0 {
		log.Warn("ignored_files", "%s made ignored files, which are not brought back: %s",
			w.Title, text.Head(strings.Join(ignored, ", "), 300))
	}
	if private := w.KeptPrivate(); len(private) > 0 {
		log.Warn("kept_private", "%s left files open to more people than yours are, which stay closed: %s",
			w.Title, text.Head(strings.Join(private, ", "), 300))
	}
}
