package main

import (
	"cmp"
	"encoding/json"
	"time"

	"perclst/lib/event"
	"perclst/lib/render"
	"perclst/lib/run"
)

type waitCommand struct{ output }

// run waits for all, and ends as the first that failed.
func (c *waitCommand) run(a *app, args []string) (first error) {
	ids, err := a.runsOf(args)
	if err != nil {
		return err
	}
	for _, id := range ids {
		for a.Store.Holder(id) != nil {
			time.Sleep(pollTime)
		}
		encoded, failure := run.LogOf(a.Store, id).Result()
		var result event.Result
		switch {
		case encoded == nil:
		case a.json:
			err = a.printEncoded(encoded)
		case json.Unmarshal(encoded, &result) == nil:
			err = a.report(nil, "%s", cmp.Or(render.Answer(&result), string(result.Status)))
		}
		if first != nil && failure != nil {
			a.Log.Warn("also_failed", "%s: %v", id, failure)
		}
		first = cmp.Or(first, failure, err)
	}
	return first
}
