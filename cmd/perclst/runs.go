package main

import (
	"fmt"
	"strconv"

	"perclst/lib/pipeline/engine"
	"perclst/lib/render"
)

type runsCommand struct{ output }

func (c *runsCommand) run(a *app, args []string) error {
	if len(args) == 0 {
		return table(a, engine.Runs(a.Store, "", a.Log), []string{"RUN", "STATUS", "AGE", "TASKS", "COST", "FILE"}, func(r *engine.Record) []string {
			finished := 0
			for _, task := range r.Tasks {
				if task.Finished() {
					finished++
				}
			}
			return []string{r.ShortID(), string(r.Status), render.Age(r.StartedAt), fmt.Sprintf("%d/%d", finished, len(r.Tasks)), render.Cost(r.Cost()), r.File}
		})
	}
	r, err := engine.Find(a.Store, args[0], a.Log)
	if err != nil {
		return err
	}
	if a.json {
		return a.print(r)
	}
	a.style.Width = 1 << 10 // a log's path is no use cut short
	return table(a, r.Tasks, []string{"TASK", "NAME", "STATUS", "ATTEMPTS", "TIME", "COST", "LOG"}, func(t *engine.TaskState) []string {
		return []string{t.ID, t.Title, string(t.Status), strconv.Itoa(t.Attempts), render.Millis(t.DurationMS), render.Cost(t.CostUSD), t.Log}
	})
}
