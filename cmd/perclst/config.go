package main

import (
	"strings"

	"perclst/lib/cli"
	"perclst/lib/config"
)

type configCommand struct{ output }

func (c *configCommand) run(a *app, _ []string) error {
	return table(a, a.Config.Settings(), []string{"KEY", "VALUE", "LAYER"}, func(s config.Setting) []string {
		value, _ := cli.Marshal(s.Value) // it was decoded from JSON
		return []string{s.Key, strings.TrimSpace(string(value)), s.Layer}
	})
}
