package main

import "perclst/lib/cli"

type versionCommand struct{ output }

func (c *versionCommand) run(a *app, _ []string) error {
	return a.report(struct {
		Version string `json:"version"`
	}{cli.Version()}, "perclst %s", cli.Version())
}
