package main

import (
	"strings"

	"perclst/lib/config"
	"perclst/lib/jsonline"
)

type configCommand struct{ output }

func (c *configCommand) run(a *app, _ []string) error {
	return table(a, a.Config.Settings(), []string{"KEY", "VALUE", "LAYER"}, func(s config.Setting) []string {
		value, _ := jsonline.Marshal(s.Value) // it was decoded from JSON
		return []string{s.Key, strings.TrimSpace(string(value)), s.Layer}
	})
}
