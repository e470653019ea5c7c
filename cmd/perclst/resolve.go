package main

import "perclst/lib/text"

type resolveCommand struct{ output }

// run prints JSON in either format: its readers are extensions.
func (c *resolveCommand) run(a *app, args []string) error {
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	path, err := a.Store.Transcript(record)
	if err != nil {
		return err
	}
	worktree := ""
	if record.HasWorktree() {
		worktree = a.Store.WorktreeDir(record)
	}
	return a.print(struct {
		sessionView
		TranscriptPath *string `json:"transcript_path"`
		WorktreePath   *string `json:"worktree_path"`
	}{viewOf(record), text.OrNull(path), text.OrNull(worktree)})
}
