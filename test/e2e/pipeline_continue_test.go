package e2e

import (
	"strings"
	"testing"
)

func TestAChangedTreeIsNotShippedUntested(t *testing.T) {
	w := newWorld(t)
	w.write("code", "good")
	w.gitInit()
	w.write("p.yaml", `tasks:
- {type: agent, task: x}
- {type: script, name: test, command: grep good code}
- {type: script, command: test -e ~/online && cp code ~/shipped}`)
	w.sh("perclst run p.yaml >log 2>&1").exits(1)
	w.sh("git add code && git commit -q --allow-empty -m work; perclst run p.yaml >log 2>&1").exits(1)
	w.write("code", "bad")
	w.write("~/online", "")
	w.perclst("run", "p.yaml", "-f", "json").fails(4, "conflict", "task 2 (test)")
	w.perclst("run", "p.yaml", "-f", "json", "--from", "test").fails(1, "task_failed", "task 2 (test)")
	w.equal(w.exists("~/shipped"), false)
	w.write("code", "good again")
	w.equal(w.perclst("run", "p.yaml", "-f", "json").ok().attempts(), "[1,3,3]")
}

func TestAMendedTaskKeepsItsWorktreeUnlessTasksMove(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	const group = "type: parallel, worktree: true, tasks: [{type: pipeline, tasks: " +
		"[{type: script, command: echo x >>left}, {type: script, command: exit 1}]}]"
	w.pipeline(group).exits(1)
	w.equal(w.pipeline(strings.Replace(group, "exit 1", "test -e left", 1)).ok().attempts(), "[2,2,1,2]")
	w.equal(w.read("left"), "x\n")

	w.pipeline(group).exits(1)
	w.pipeline("type: parallel, worktree: true, tasks: [{type: script, command: touch right}]").ok()
	w.equal(w.read("left"), "x\n")
	w.equal(w.exists("right"), true)
}

func TestScriptsSpendFromThePipelinesBudget(t *testing.T) {
	w := newWorld(t)
	w.write("inner.yaml", "tasks: [{type: script, command: perclst start hi}]")
	const tasks = `type: script, command: "perclst start hi; perclst start hi; perclst run inner.yaml; true"`
	result := w.pipeline(tasks, "--max-cost", "0.000001").fails(6, "limit_reached", "max_cost").result()
	w.equal(result.Get("tasks.0.cost_usd").Num > 0, true)
	w.pipeline(tasks).fails(6, "limit_reached")
	w.equal(len(w.model.Requests()), 1)
	w.pipeline(tasks, "--max-cost", "5").ok()
	w.equal(len(w.model.Requests()), 4)
}
