package engine

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
)

func (w *world) writeCode(text string) {
	w.must(os.WriteFile(filepath.Join(w.env.Dir, "code"), []byte(text), 0o644))
}

func (w *world) refuses(code fault.Code) {
	w.Helper()
	if _, err := w.open(); !fault.Is(err, code) {
		w.Fatalf("opening the run gave %v, want the code %q", err, code)
	}
}

// failsToShip runs a pipeline until its task "ship" fails, which passes the next time.
func (w *world) failsToShip() *Result {
	w.steps["ship"] = []step{{exit: 1}, {}}
	return w.fails(fault.TaskFailed)
}

func TestChecksRunAgainOnlyIfTheTreeChanged(t *testing.T) {
	for name, prepare := range map[string]func(*world){
		"outside git":       func(*world) {},
		"without snapshots": func(w *world) { w.must(exec.Command("git", "init", w.env.Dir).Run()) },
		"with snapshots": func(w *world) {
			w.must(exec.Command("git", "init", w.env.Dir).Run())
			w.env.Config.Snapshots = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, fixAndCheck, func(w *world) {
				prepare(w)
				w.writeCode("good")
				w.failsToShip()
				w.writeCode("good")
				w.writeTasks(fixAndCheck + " # the pipeline's own file is no part of the work")
				w.failsToShip()
				w.ran("ship")
				w.writeCode("evil")
				w.passes()
				w.ran("check", "ship")
			})
		})
	}
}

func TestEveryBranchsCheckRunsAgain(t *testing.T) {
	const branch = `{type: pipeline, tasks: [
    {type: agent, name: X, task: X}, {type: script, command: check, rejected: {to: X}}]}`
	branches := strings.ReplaceAll(branch, "X", "a") + "," + strings.ReplaceAll(branch, "X", "b")
	inWorld(t, "- {type: parallel, tasks: ["+branches+"]}\n- {type: script, command: ship}", func(w *world) {
		w.failsToShip()
		w.writeCode("bad")
		w.passes()
		w.ran("check", "check", "ship")
	})
}

const testAndShip = `
- {type: agent, task: fix}
- {type: pipeline, tasks: [{type: script, name: test, command: test}]}
- {type: script, command: ship}
- {type: script, command: tell}`

func TestAChangedTreeAfterAScriptNeedsFrom(t *testing.T) {
	for from, want := range map[string]string{"1": "fix test ship tell", "test": "test ship tell", "3": "ship tell"} {
		inWorld(t, testAndShip, func(w *world) {
			w.options.From = "1"
			w.refuses(fault.Usage)
			w.options.From = ""
			w.failsToShip()
			w.writeCode("bad")
			w.refuses(fault.Conflict)
			w.refuses(fault.Conflict)
			w.options.From = "4"
			w.refuses(fault.Usage)
			w.options.From = "nothing"
			w.refuses(fault.NotFound)
			w.options.From = from
			w.passes()
			w.ran(strings.Fields(want)...)
		})
	}
}

func TestAKilledRunKnowsWhatItsCheckSaw(t *testing.T) {
	for code, want := range map[string]string{"good": "ship", "bad": "check ship"} {
		inWorld(t, fixAndCheck, func(w *world) {
			w.writeCode("good")
			w.starts = map[string]time.Duration{}
			runner, err := w.open()
			w.must(err)
			left := filepath.Join(w.TempDir(), "run")
			_, err = runner.Execute(w.Context(), func(e Event) {
				if e.Type == event.TaskStarted && e.Title == "ship" {
					w.must(os.CopyFS(left, os.DirFS(string(runner.folder))))
				}
			})
			w.must(err)
			w.must(os.RemoveAll(string(runner.folder)))
			w.must(os.Rename(left, string(runner.folder)))
			w.writeCode(code)
			w.passes()
			w.ran(strings.Fields(want)...)
		})
	}
}

func TestARunWithoutANoteOfItsTreeContinues(t *testing.T) {
	for tasks, want := range map[string]string{fixAndCheck: "check ship", testAndShip: "ship tell"} {
		inWorld(t, tasks, func(w *world) {
			w.must(os.Remove(folderOf(w.env.Store, w.failsToShip().RunID).tree()))
			w.passes()
			w.ran(strings.Fields(want)...)
		})
	}
}

func TestMendingKeepsWhatPrecedesTheFirstChange(t *testing.T) {
	const tasks = `
- {type: script, command: a}
- {type: pipeline, tasks: [{type: script, command: b}, {type: script, command: c}]}
- {type: script, command: d}
- {type: script, command: ship}`
	for _, c := range []struct{ old, mended, want string }{
		{"ship}", "ship} # a comment", "ship"},
		{"ship}", "post}", "post"},
		{"command: a", "command: x", "x b c d ship"},
		{"command: c", "command: x", "x d ship"},
		{"c}]", "c}, {type: script, command: x}]", "x d ship"},
		{", {type: script, command: c}", "", "d ship"},
		{"type: pipeline", "type: pipeline, sandbox: false", "b c d ship"},
		{"\n- {type: script, command: ship}", "", ""},
	} {
		inWorld(t, tasks, func(w *world) {
			first := w.failsToShip()
			w.writeTasks(strings.Replace(tasks, c.old, c.mended, 1))
			equal(w, w.passes().RunID, first.RunID)
			equal(w, strings.Join(w.order, " "), c.want)
		})
	}
}

func TestTheBudgetCoversContinuations(t *testing.T) {
	inWorld(t, "- {type: agent, task: a}\n- {type: agent, task: b}", func(w *world) {
		w.steps["a"] = []step{{cost: 1}}
		w.options.Limits.MaxCost = 1
		id := w.fails(fault.LimitReached).RunID
		w.fails(fault.LimitReached)
		w.ran()
		w.options.Limits.MaxCost = 0
		w.must(os.Remove(folderOf(w.env.Store, id).ledger())) // as an earlier release stored it
		w.fails(fault.LimitReached)
		w.ran()
		w.options.Limits.MaxCost = 1.5
		w.passes()
		w.ran("b")
		equal(w, w.agents[0].Limits.MaxCost, config.Dollars(0.5))
	})
}
