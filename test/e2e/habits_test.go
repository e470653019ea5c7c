package e2e

import (
	"strings"
	"syscall"
	"testing"
)

func TestHabitResumeLast(t *testing.T) {
	w := newWorld(t)
	w.perclst("resume", "--last", "hello").fails(3, "session_not_found")
	w.perclst("start", "one", "-n", "older").ok()
	w.perclst("start", "two\nlines").ok()
	w.perclst("fork", "older", "three").ok()
	w.perclst("resume", "older", "four").ok()
	other := w.perclst("list", "--jq", ".[0].id").ok().line()
	w.perclst("tag", other, "label").ok()
	w.perclst("rename", other, "renamed").ok()
	w.equal(w.perclst("resume", "--last", "five", "-l", "a", "b", "--jq", ".name").ok().line(), "older")
	w.perclst("resume", "--last", "older", "six").fails(2, "usage", "quote the prompt")

	parent := w.record("older").Get("id").Str[:8]
	w.equal(w.sh("perclst list | cut -f 2,6-").line(),
		"renamed\tlabel\tnow\t"+parent+"\tthree\n-\t\tnow\t\ttwo lines\nolder\ta,b\tnow\t\tone")
	w.contains(w.terminal("perclst list").exits(0), "USED", "FROM", `"two lines"`)

	// An earlier release stored no first prompt.
	w.sh(`for f in ~/.perclst/sessions/*.json; do jq 'del(.first_prompt)' "$f" >r && mv r "$f"; done`).ok()
	w.equal(w.perclst("list", "--jq", ".[1].first_prompt").line(), "two lines")
}

func TestHabitWaitStopAndLogsForSeveral(t *testing.T) {
	w := newWorld(t)
	w.model.On("QUICK", say("**done**"))
	w.model.On("ASK", bash("touch asked"))
	w.write("p.yaml", "tasks: [{type: agent, task: ASK}]")
	w.perclst("start", "QUICK", "-d", "-n", "quick", "-l", "batch").ok()
	w.perclst("start", "ASK", "-d", "-n", "asker").ok()
	w.perclst("run", "p.yaml", "-d").ok()
	w.equal(w.perclst("wait", "-l", "batch").ok().stdout, "── quick · completed\n**done**\n\n")
	w.eventually("the run waits", func() bool { return w.perclst("runs", "--jq", ".[0].status").line() == "waiting" })

	waiting := w.terminal("perclst wait asker")
	waiting.expect("asker is waiting on Bash(touch asked)")
	w.contains(w.perclst("stop", "--like", "ask").ok().stdout, "\tstopped\tasker\n")
	waiting.exits(143)
	w.equal(w.perclst("stop", "--all", "--jq", "map(.was_running)").ok().line(), "[true]")

	// The pipeline ended while nobody waited. Its failure is reported once.
	w.contains(w.perclst("wait", "--all").exits(143).stdout, "interrupted")
	w.equal(w.perclst("wait", "--all").ok().stdout, "")

	for line := range strings.Lines(w.perclst("logs", "-f", "quick", "asker").ok().stdout) {
		w.equal(strings.HasPrefix(line, "quick │ ") || strings.HasPrefix(line, "asker │ "), true)
	}
	w.equal(w.perclst("logs", "quick", "asker", "--jq", `select(.type=="result").source`).line(), "quick\nasker")
	w.perclst("stop").fails(2, "usage")
	w.perclst("stop", "quick", "--all").fails(2, "usage")
}

func TestHabitCostOfARunningSessionIsPartial(t *testing.T) {
	w := newWorld(t)
	w.model.On("SLOW", bash("touch begun; sleep 60"))
	w.perclst("start", "one", "-n", "s").ok()
	before := w.perclst("analyze", "s", "-f", "json").json()
	w.equal(before.Get("cost_partial").Bool(), false)
	w.perclst("resume", "s", "SLOW", "-y", "-d").ok()
	w.awaitFile("begun")
	w.eventually("the cost has grown", func() bool {
		return w.perclst("analyze", "s", "-f", "json").json().Get("cost_usd").Num > before.Get("cost_usd").Num
	})
	w.contains(w.perclst("analyze", "s").stdout, "at least $")
	w.equal(strings.Count(w.perclst("summarize").stdout, "+\n"), 2)
	w.perclst("stop", "--here").ok()
}

func TestHabitCostStaysPartialAfterAKilledRun(t *testing.T) {
	w := newWorld(t)
	isPartial := func(name string) bool {
		return w.perclst("analyze", name, "-f", "json").ok().json().Get("cost_partial").Bool()
	}
	w.model.On("SLOW", bash("true"), bash("touch begun; sleep 60"))
	w.perclst("start", "SLOW", "-n", "s", "-y", "-d").ok()
	w.awaitFile("begun")
	w.perclst("stop", "s").ok()
	w.perclst("resume", "s", "after a stop").ok()
	w.equal(isPartial("s"), false)

	w.model.On("KILLED", bash("true"), bash("touch again; sleep 60"))
	w.perclst("resume", "s", "KILLED", "-y", "-d").ok()
	w.awaitFile("again")
	w.eventually("a reply is saved", func() bool { return strings.Contains(w.perclst("show", "s").stdout, "again") })
	for _, pid := range w.processes() {
		_ = syscall.Kill(pid, syscall.SIGKILL) // some end with their parents
	}
	w.awaitNoProcess()
	w.perclst("resume", "s", "after a kill").ok()
	w.equal(isPartial("s"), true)
	w.equal(strings.Count(w.perclst("summarize").stdout, "+\n"), 2)
}
