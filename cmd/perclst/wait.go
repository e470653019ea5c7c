package main

import (
	"context"
	"encoding/json"
	"fmt"

	"perclst/lib/approve"
	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/overview"
	"perclst/lib/run"
	"perclst/lib/text"
)

type waitCommand struct {
	selectionFlags
	output
}

func (c *waitCommand) run(a *app, args []string) error {
	targets, err := c.targets(a, args, overview.Awaitable)
	if err != nil {
		return err
	}
	printResult := func(target run.Target, line []byte) error {
		if a.json {
			return a.printEncoded(line)
		}
		var result event.Result
		if err := json.Unmarshal(line, &result); err != nil {
			return err
		}
		if len(args) == 1 {
			return printResultAlone(a, &result)
		}
		return printNamedResult(a, target, &result)
	}
	return run.Wait(context.Background(), targets, a.Log, printResult, questionAnnouncer(a, targets))
}

func printResultAlone(a *app, result *event.Result) error {
	if result.Answer() == "" {
		return a.report(nil, "%s", result.Status)
	}
	_, err := fmt.Println(a.style.Answer(result.Answer()))
	return err
}

func printNamedResult(a *app, target run.Target, result *event.Result) error {
	page := a.style.Accent(text.Line(fmt.Sprintf("── %s · %s", target.Title(), result.Status), 0)) + "\n"
	if result.Answer() != "" {
		page += a.style.Answer(result.Answer()) + "\n"
	}
	_, err := fmt.Println(page)
	return err
}

// questionAnnouncer returns a function that tells of each of the targets' questions once.
func questionAnnouncer(a *app, targets []run.Target) func() {
	told := map[string]bool{}
	return func() {
		questions, _ := approve.Waiting(a.Env, targets...) // the wait is no worse for a notice that is missing
		for _, q := range questions {
			if told[q.ID] {
				continue
			}
			told[q.ID] = true
			a.Log.Notice("waiting_for_approve", "%s is waiting on %s; answer with: perclst approve",
				q.Title, text.Line(claude.ToolLabel(q.ToolName, q.Input), 80))
		}
	}
}
