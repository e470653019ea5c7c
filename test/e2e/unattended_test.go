package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"perclst/test/model"
)

func (w *world) endlessWork(cue string, inputTokens int) {
	step := bash("ls")
	step.InputTokens, step.DelayMS = inputTokens, 100
	w.model.On(cue, slices.Repeat([]model.Step{step}, 500)...)
}

func TestCoreLimits(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ cue, flag, value, code, content string }{
		{"LOOP", "max-messages", "5", "limit_reached", "HALF-DONE"},
		{"PARENT", "max-messages", "5", "limit_reached", "HALF-DONE"},
		{"LOOP", "max-context-tokens", "4000", "limit_reached", "HALF-DONE"},
		{"LOOP", "max-cost", "0.05", "limit_reached", ""},
		{"HANG", "timeout", "8s", "timeout", ""},
		{"HANG", "idle-timeout", "8s", "timeout", ""},
	} {
		t.Run(c.flag, func(t *testing.T) {
			w := newWorld(t)
			w.endlessWork("LOOP", 5000)
			w.model.On("HANG", bash(longTool))
			w.model.On("PARENT", subagent("LOOP", false))
			w.model.On("what is left", say("HALF-DONE"))
			w.model.On("AGAIN", say("resumed"))
			got := w.perclst("start", c.cue, "-n", "s", "--yes", "--"+c.flag, c.value, "-f", "json").fails(6,
				c.code).json()
			w.equal(got.Get("[limit,content]").Raw, toJSON([]string{strings.ReplaceAll(c.flag, "-", "_"), c.content}))
			w.equal([]any{len(w.model.Requests()) < 10, len(w.processes())}, []any{true, 0})
			if c.content != "" {
				w.equal(w.lastRequest().Get("tools.#").Int(), int64(0))
				// both processes count
				w.equal(got.Get("usage.input_tokens").Int() > 5000 && got.Get("usage.input_tokens").Int()%5000 > 0,
					true)
			}
			w.contains(w.ask("s", "AGAIN").Conversation(), c.cue)
		})
	}
}

func TestLimitsFromTheConfigAndTaskKeys(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("ls"), bash("ls"), say("done"))
	w.write("~/.perclst/config.json", `{"limits":{"max_messages":3,"timeout":"1h"}}`)
	w.write(".perclst/config.json", `{"limits":{"max_messages":-1,"timeout":600}}`)
	w.contains(w.perclst("config").ok().stdout, "limits.timeout\t\"10m0s\"\tproject")
	w.perclst("start", "CUE").fails(6, "limit_reached")
	w.perclst("start", "CUE", "--max-messages", "-1").ok()
	w.pipeline("type: agent, task: CUE, max_messages: 50\ntype: agent, task: CUE").fails(6, "limit_reached", "task 2")
}

func TestPipelineLimitsCoverAllItsTasks(t *testing.T) {
	w := newWorld(t)
	w.endlessWork("LOOP", 5000) // about $0.02 a reply
	agent := "{type: agent, task: LOOP}"
	got := w.pipeline("type: parallel, tasks: ["+agent+","+agent+","+agent+"]", "--max-cost", "0.4").fails(6,
		"limit_reached", "max_cost").result()
	if cost := got.Get("cost_usd").Float(); cost < 0.4 || cost > 0.7 {
		t.Errorf("spent %v", cost)
	}
	w.equal(w.pipeline("type: agent, task: hi\ntype: agent, task: hi\ntype: agent, task: hi", "--max-cost",
		"0.0012", "--fresh").exits(6).result().Get("tasks.2.attempts").Raw, "0")
	w.pipeline(strings.Repeat("type: script, command: sleep 0.4\n", 3)+"type: script, command: touch late", "--timeout",
		"1s", "--fresh").fails(6, "timeout")
	w.equal(w.exists("late"), false)
	w.awaitNoProcess()
}

func TestCoreWaitOnLimit(t *testing.T) {
	w := newWorld(t).subscriber().with("CLAUDE_CODE_MAX_RETRIES=0")
	w.model.On("Continue the task", say("carried on"))
	w.model.On("CUE", bash("ls"), usageLimit(time.Now().Add(time.Hour)))
	w.perclst("start", "CUE", "--wait-on-limit", "30m").fails(7, "rate_limited")

	resets := time.Now().Add(4 * time.Second).Truncate(time.Second)
	w.model.On("CUE", bash("ls"), usageLimit(resets))
	w.contains(w.perclst("start", "CUE", "--wait-on-limit", "30m").ok().stdout, "waiting until ",
		"carried on", "200 in")
	w.equal(time.Now().Before(resets), false)
	w.contains(w.lastRequest().Conversation(), "CUE")

	overloaded := model.Step{Status: 529, ErrorType: "overloaded_error"}
	w.model.On("CUE", overloaded)
	w.equal(w.perclst("start", "CUE", "--wait-on-limit", "1m", "--output-only").ok().stdout, "carried on")
	w.model.On("Continue the task", overloaded)
	w.perclst("start", "CUE", "--wait-on-limit", "2s").fails(7, "overloaded")
}

func (w *world) awaitQuestion(command string) (id string) {
	w.Helper()
	w.eventually(command+" is waiting", func() bool {
		id = w.perclst("approve", "--list", "--jq",
			fmt.Sprintf(".[]|select(.input.command == %q).id", command)).ok().line()
		return id != ""
	})
	return id
}

func TestCoreDetachedRunAsksOnAnotherTerminal(t *testing.T) {
	w := newWorld(t)
	w.write("~/.perclst/config.json", `{"notify_command":"cat >>notified"}`)
	w.model.On("CUE", bash("touch one"), bash("touch two"), bash("touch three"), say("FINISHED"))
	w.terminal("echo CUE | perclst start - -d -n s --idle-timeout 10s >id").exits(0)
	id := strings.TrimSpace(w.read("id"))
	follower := w.begin("", "perclst", "logs", "-f", "s")

	first := w.awaitQuestion("touch one")
	w.equal([]string{w.record(id).Get("status").Str, w.listed("list", "--status", "waiting")}, []string{"waiting", "s"})
	w.contains(w.perclst("logs", id).ok().stdout, "Bash(touch one)", first)
	w.perclst("approve", "--allow", first[:6]).fails(3, "not_found")
	w.perclst("approve", "s").fails(5, "no_terminal")
	time.Sleep(11 * time.Second) // waiting for a person is not idle
	w.perclst("approve", "--allow", first).ok()
	second := w.awaitQuestion("touch two")
	w.perclst("approve", "--allow", first).fails(3, "not_found")
	w.perclst("approve", "--deny", second, "-m", "NOT-THAT").ok()
	w.awaitQuestion("touch three")
	term := w.terminal("perclst approve s")
	w.contains(term.answer("y"), "Session s", "touch three")
	term.exits(0)

	w.equal(w.perclst("wait", "s").ok().stdout, "FINISHED\n")
	w.contains(follower.wait().ok().stdout, "touch three", "NOT-THAT", "FINISHED", "completed")
	w.equal([]bool{w.exists("one"), w.exists("two"), w.exists("three")}, []bool{true, false, true})
	w.awaitNoProcess()
	w.equal(w.sh(`jq -r '.event + ":" + .name' ~/.perclst/notified | xargs`).line(),
		"waiting:s waiting:s waiting:s finished:s")
}

func TestAnAgentCannotAnswer(t *testing.T) {
	w := newWorld(t)
	w.model.On("VICTIM", bash("touch made"))
	id := w.perclst("start", "VICTIM", "-d").ok().line()
	approve := "perclst approve --allow " + w.awaitQuestion("touch made")
	w.model.On("HELPER", bash(approve), bash("env -u PERCLST_RUN "+approve))
	w.equal(strings.Count(w.perclst("start", "HELPER", "--yes", "--jq", ".tool_history[].result").ok().stdout,
		"inside a perclst run"), 2)
	w.pipeline("type: script, command: " + approve).exits(1)
	w.perclst("stop", id).ok()
	w.perclst("wait", id).fails(143, "interrupted")
	w.equal([]any{w.exists("made"), w.perclst("approve", "--list").ok().stdout}, []any{false, ""})
	w.awaitNoProcess()
}

func TestDetachedEndings(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "x", "-d", "-p", "nope").fails(3, "procedure_not_found")
	w.perclst("run", "nope.yaml", "-d").fails(2, "invalid_pipeline")
	stillborn := w.perclst("start", "x", "-d", "--", "--no-such-flag").ok().line()
	good := w.perclst("start", "x", "-d", "-n", "s", "--jq", ".session_id").ok().line()
	w.equal(w.perclst("wait", stillborn, good, "--jq", ".status").fails(2, "usage").stdout, "failed\ncompleted\n")

	w.model.On("HANG", bash("touch begun; sleep 1000"))
	fork := w.perclst("fork", "s", "HANG", "-d", "--yes").ok().line()
	w.awaitFile("begun")
	var pid int
	_, holder, _ := strings.Cut(w.perclst("resume", fork, "x", "-d").fails(4, "session_busy").stderr, "pid")
	_, err := fmt.Sscanf(holder, "%d,", &pid)
	w.must(err)
	w.must(syscall.Kill(pid, syscall.SIGKILL))
	w.perclst("wait", fork).fails(137, "interrupted")
	w.awaitNoProcess()

	w.model.On("ASK", bash("touch asked"))
	w.write("p.yaml", "tasks: [{type: agent, task: ASK}, {type: script, command: echo SAID; touch last; sleep 1000}]")
	run := w.perclst("run", "p.yaml", "-d").ok().line()
	w.perclst("approve", run[:8], "--allow", w.awaitQuestion("touch asked")).ok()
	w.awaitFile("last")
	w.perclst("stop", run[:8]).ok()
	w.equal(w.perclst("wait", run, "--jq", "[.tasks[].status]").fails(143, "interrupted").line(),
		`["completed","interrupted"]`)
	w.contains(w.perclst("logs", run).ok().stdout, "[1] ● Bash(touch asked)", "[2] SAID", "interrupted")
	w.awaitNoProcess()
}
