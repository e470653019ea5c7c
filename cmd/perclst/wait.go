package main

import (
	"cmp"
	"context"
	"encoding/json"

	"perclst/lib/event"
	"perclst/lib/run"
)

type waitCommand struct{ output }

func (c *waitCommand) run(a *app, args []string) error {
	targets, err := a.finder().FindAll(args)
	if err != nil {
		return err
	}
	return run.Wait(context.Background(), targets, a.Log, func(_ run.Target, line []byte) error {
		if a.json {
			return a.printEncoded(line)
		}
		var result event.Result
		if err := json.Unmarshal(line, &result); err != nil {
			return err
		}
		return a.report(nil, "%s", cmp.Or(result.Answer(), string(result.Status)))
	})
}
