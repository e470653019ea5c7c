package view

import (
	"fmt"
	"strconv"

	"perclst/lib/pipeline/engine"
	"perclst/lib/render"
)

// The headers of the tables of runs, and of one run's tasks.
var (
	RunHeader  = []string{"RUN", "STATUS", "AGE", "TASKS", "COST", "FILE"}
	TaskHeader = []string{"TASK", "NAME", "STATUS", "ATTEMPTS", "TIME", "COST", "LOG"}
)

// RunRow is a run's cells under RunHeader.
func RunRow(r *engine.Record) []string {
	progress := fmt.Sprintf("%d/%d", r.FinishedTasks(), len(r.Tasks))
	return []string{r.ShortID(), string(r.Status), render.Age(r.StartedAt), progress, render.Cost(r.Cost()), r.File}
}

// TaskRow is a task's cells under TaskHeader.
func TaskRow(t engine.TaskState) []string {
	return []string{
		t.ID, t.Title, string(t.Status), strconv.Itoa(t.Attempts),
		render.Millis(t.DurationMS), render.Cost(t.CostUSD), t.Log,
	}
}
