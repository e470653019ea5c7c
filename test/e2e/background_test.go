package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"perclst/test/model"
)

const reminder = "these background tasks are still running"

// untilGo is a command that lasts until the file "go" exists. Claude does not move a plain sleep to the background.
const untilGo = "sh -c 'until [ -e go ]; do sleep 0.05; done'"

func inBackground(command string) model.Step {
	return calls(call("Bash", "command", command, "run_in_background", true))
}

func (w *world) awaitBackgroundWait(session string) {
	w.Helper()
	w.eventually("the run waits", func() bool {
		return strings.Contains(w.perclst("logs", session, "--format", "json").stdout, `"type":"background"`)
	})
}

func TestCoreCommandThatOutlastsItsTimeoutIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", calls(call("Bash", "command", untilGo+"; touch built", "timeout", 1000)), say("waiting"),
		say("it built"))
	w.perclst("start", "CUE", "-n", "s", "--yes", "-d").ok()
	w.awaitBackgroundWait("s")
	w.write("go", "")
	w.equal(w.perclst("wait", "s").ok().line(), "it built")
	w.equal(w.exists("built"), true)
	w.lacks(w.lastRequest().Conversation(), reminder)
}

func TestCoreAgentIsToldOnceOfItsOwnShells(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", inBackground("(sleep 1000 &); sleep 1000"), say("the answer"))
	stop := model.Call{Name: "TaskStop", Input: json.RawMessage(`{"task_id":"` + model.TaskID + `"}`)}
	w.model.On(reminder, calls(stop), say("I stopped it."))
	got := w.perclst("start", "CUE", "--yes", "-n", "s", "-f", "json").ok().json()
	w.equal(got.Get("[content,stopped_tasks]").Raw, `["the answer"]`)
	w.equal(len(w.processes()), 0)
	w.equal(w.perclst("show", "s", "--jq", ".[0].prompt").ok().line(), "CUE")

	w.model.On("KEEP", inBackground(untilGo), say("started"))
	w.model.On(reminder, say("I need it."), say("it ended"))
	w.perclst("start", "KEEP", "--yes", "-n", "kept", "-d").ok()
	w.awaitBackgroundWait("kept")
	w.write("go", "")
	w.equal(w.perclst("wait", "kept").ok().line(), "it ended")
	w.equal(strings.Count(w.lastRequest().Conversation(), reminder), 1)
}

func TestCoreBackgroundWaitBoundsTheRun(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", inBackground("sleep 1000"), say("started"))
	summary := "[content,limit,stopped_tasks.#.description]"
	got := w.perclst("start", "CUE", "--yes", "--background-wait", "1s", "-f", "json").fails(6, "limit_reached")
	w.equal(got.json().Get(summary).Raw, `["started","background_wait",["sleep 1000"]]`)
	w.equal(len(w.processes()), 0)

	w.write("~/.perclst/config.json", `{"limits":{"background_wait":0}}`)
	w.equal(w.perclst("start", "CUE", "--yes", "-f", "json").ok().json().Get(summary).Raw, `["started",["sleep 1000"]]`)
	w.lacks(w.lastRequest().Conversation(), reminder)
	w.equal(len(w.processes()), 0)
}

// Claude begins such a resume with a turn of its own, which notes the stopped task.
func TestCoreSessionGoesOnAfterItsTasksWereStopped(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", inBackground("sleep 1000"), say("started"))
	w.model.On("NEXT", say("went on"))
	w.perclst("start", "CUE", "-n", "s", "--yes", "--background-wait", "0").ok()
	w.equal(w.perclst("fork", "s", "NEXT", "--output-only").ok().stdout, "went on")
	w.equal(w.perclst("resume", "s", "NEXT", "--output-only").ok().stdout, "went on")
}

func TestPromptMayComeAfterClaudesOwnTurn(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", inBackground("sleep 1000"), say("started"))
	w.model.On("NEXT", say("went on"))
	id := w.perclst("start", "CUE", "--yes", "--background-wait", "0", "--jq", ".session_id").ok().line()
	w.write("request", `{"prompt":"NEXT","resume":true,"session_id":"`+id+`"}`+"\n")
	w.contains(w.sh("(cat request; sleep 3) | perclst-spawn | tail -n 1").stdout, `"status":"completed"`, "went on")
}

func TestCoreTasksThatEndTogether(t *testing.T) {
	w := newWorld(t)
	task := call("Bash", "command", "sleep 1", "run_in_background", true)
	slowReply := model.Step{Text: "waiting", DelayMS: 2500}
	w.model.On("CUE", calls(task, task, task), slowReply, say("done"), say("done"), say("done"))
	w.perclst("start", "CUE", "--yes").ok()
	w.equal(strings.Count(w.lastRequest().Conversation(), "completed (exit code 0)"), 3)
}

func TestCoreBlockedReminderStopsNoTask(t *testing.T) {
	w := newWorld(t)
	w.userHook("UserPromptSubmit", "if grep -q '"+reminder+"'; then exit 2; fi")
	w.model.On("CUE", inBackground(untilGo+"; touch built"), say("started"))
	w.perclst("start", "CUE", "--yes", "-n", "s", "-d").ok()
	w.awaitBackgroundWait("s")
	w.write("go", "")
	w.perclst("wait", "s").ok()
	w.equal(w.exists("built"), true)
}

func TestHookThatWakesTheAgentIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/settings.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","asyncRewake":true,
		"command":"[ -e ran ] && exit; sleep 1; touch ran; echo TESTS-FAILED >&2; exit 2"}]}]}}`)
	w.model.On("CUE", say("done"), say("mended"))
	w.model.On("TESTS-FAILED", say("mended"))
	w.equal(w.perclst("start", "CUE", "--output-only").ok().stdout, "mended")
	w.contains(w.lastRequest().Conversation(), "TESTS-FAILED")
}

func TestMonitorIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", calls(call("Monitor", "description", "log", "command", untilGo+"; echo EVENT-7",
		"timeout_ms", 60000)), say("armed"))
	w.perclst("start", "CUE", "--yes", "-n", "s", "-d").ok()
	w.awaitBackgroundWait("s")
	w.write("go", "")
	w.perclst("wait", "s").ok()
	w.contains(w.lastRequest().Conversation(), reminder, "EVENT-7")
}

func TestSlowPromptHookDropsNoReport(t *testing.T) {
	w := newWorld(t)
	w.userHook("UserPromptSubmit", "if [ -e once ]; then sleep 5; fi; touch once")
	w.model.On("PARENT", subagent("CHILD", true), say("launched"), say("it reported"))
	w.model.On("CHILD", model.Step{Text: "REPORT", DelayMS: 1000})
	w.equal(w.perclst("start", "PARENT", "--output-only").ok().stdout, "it reported")
}

func TestCoreHooksThatWakeNobodyLetTheRunEnd(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/settings.json", `{"hooks":{"Stop":[{"hooks":[
		{"type":"command","asyncRewake":true,"command":"true"},`+
		`{"type":"command","async":true,"command":"sleep 1"}]}]}}`)
	w.model.On("CUE", say("done"))
	w.equal(w.perclst("start", "CUE", "--background-wait", "20s", "--output-only").ok().stdout, "done")
}
