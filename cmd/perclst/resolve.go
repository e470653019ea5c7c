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
	return a.print(struct {
		sessionView
		TranscriptPath *string `json:"transcript_path"`
	}{viewOf(record), text.OrNull(path)})
}
