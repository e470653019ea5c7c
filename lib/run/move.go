package run

import (
	"cmp"
	"fmt"
	"strings"

	"perclst/lib/session"
)

// moveNote tells an agent that goes on in another folder than its conversation shows. For any other it is "".
func (r *Job) moveNote() string {
	earlier := cmp.Or(r.Record.KnownDir, r.Record.WorkingDir)
	if !r.Request.Resume || r.Record.KnownDir == r.dirToKnow() || earlier == r.Request.Cwd {
		return ""
	}
	var why string
	switch {
	case r.inOwnWorktree():
		why = "That is a git worktree of your own, with a copy of the files."
	case r.Record.Worktree == session.Merged:
		why = "Your work was merged into it, and your worktree was removed."
	case r.Record.Worktree == session.Discarded:
		why = "Your worktree was discarded, so the changes that you made there are not here."
	default:
		why = "The changes that you made in the earlier folder may not be here."
	}
	return fmt.Sprintf("You now work in %s, and no longer in %s. %s "+
		"Do not use the earlier folder's paths, and read a file again before you change it.",
		r.Request.Cwd, earlier, why)
}

// dirToKnow is the record's KnownDir once the agent has been told where it is.
func (r *Job) dirToKnow() string {
	if r.inOwnWorktree() {
		return r.env.Store.AgentDir(r.Record)
	}
	return ""
}

// markTold does not count a /command, which may never reach the model.
func (r *Job) markTold() {
	known := r.dirToKnow()
	if r.Record.KnownDir != known && !strings.HasPrefix(r.Request.Prompt, "/") {
		r.update(func(record *session.Record) { record.KnownDir = known })
	}
}

func withNote(note, text string) string {
	if note == "" || text == "" {
		return note + text
	}
	return note + "\n\n" + text
}
