package main

import (
	"errors"

	"perclst/lib/gc"
	"perclst/lib/text"
)

type gcCommand struct {
	OlderThan string `long:"older-than" value-name:"AGE" default:"30d" description:"purge what is older (default 30d)"`
	output
}

func (c *gcCommand) run(a *app, _ []string) error {
	age, err := parseAge(a, c.OlderThan)
	if err != nil {
		return err
	}
	collected, collectErr := gc.Collect(a.Store, age, a.Log)
	sessions := text.Count(collected.Sessions, "session")
	printErr := a.report(collected, "Purged %s and freed %s", sessions, text.Bytes(collected.Freed))
	return errors.Join(collectErr, printErr)
}
