package main

import (
	"perclst/lib/overview"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/view"
)

type runsCommand struct{ output }

func (c *runsCommand) run(a *app, args []string) error {
	if len(args) == 0 {
		return table(a, overview.PipelineRuns(a.Env), view.RunHeader, view.RunRow)
	}
	record, err := engine.Find(a.Store, args[0], a.Log)
	if err != nil {
		return err
	}
	overview.MarkWaiting(a.Store, record)
	if a.json {
		return a.print(record)
	}
	a.style.Width = 1 << 10 // a log's path is no use cut short
	return table(a, record.Tasks, view.TaskHeader, view.TaskRow)
}
