package main

type resolveCommand struct{ output }

// run prints JSON in either format: its readers are extensions.
func (c *resolveCommand) run(a *app, args []string) error {
	record, err := a.session(args[0])
	if err != nil {
		return err
	}
	return a.print(struct {
		sessionView
		TranscriptPath *string `json:"transcript_path"`
	}{viewOf(record), orNull(a.Store.Transcript(record))})
}
