package main

import (
	"cmp"

	"perclst/lib/pipeline"
	"perclst/lib/text"
)

type gcCommand struct {
	OlderThan string `long:"older-than" value-name:"AGE" default:"30d" description:"how long the trash keeps a session (default 30d)"`
	output
}

func (c *gcCommand) run(a *app, _ []string) error {
	age, err := parseAge(a, c.OlderThan)
	if err != nil {
		return err
	}
	purged, freed, err := a.Store.Collect(age)
	runs, runsErr := pipeline.Collect(a.Store, age, a.Log)
	freed += runs
	return cmp.Or(err, runsErr, a.report(struct {
		Sessions int   `json:"sessions_purged"`
		Freed    int64 `json:"freed_bytes"`
	}{purged, freed}, "Purged %s and freed %s", text.Count(purged, "session"), text.Bytes(freed)))
}
