package e2e

import (
	"strings"
	"testing"
)

// atGate is a command that runs until the test writes the file "go".
const atGate = "touch waiting; while [ ! -e go ]; do sleep 0.05; done"

// gatedAgent starts the session "a", and returns once its first tool call is running.
func (w *world) gatedAgent(flags ...string) *job {
	w.Helper()
	w.model.On("JOB", bash(atGate), say("worked"))
	args := []string{"start", "JOB", "--name", "a", "--yes", "--format", "json"}
	agent := w.begin("", "perclst", append(args, flags...)...)
	w.awaitFile("waiting")
	return agent
}

func (w *world) shownTurns(session, path string) string {
	w.Helper()
	return w.perclst("show", session, "--format", "json", "--jq", "[.[]|"+path+"]|tojson").ok().line()
}

func TestSendBesideTheNextToolResult(t *testing.T) {
	w := newWorld(t)
	agent := w.gatedAgent()
	w.perclst("resume", "a", "x").fails(4, "session_busy", "perclst send", "perclst stop")
	w.perclst("send", "a", "use tabs").ok()
	w.feed("\ufeff/compact 日本語\r\n", "perclst", "send", "a", "-").ok()
	w.write("go", "")
	w.equal(agent.wait().ok().json().Get("content").Str, "worked")
	w.equal(len(w.model.Requests()), 2)
	w.contains(w.lastRequest().Conversation(), "use tabs", "/compact 日本語")
	w.contains(w.perclst("logs", "a").ok().stdout, "message: use tabs", "message delivered: use tabs")
	w.contains(w.perclst("show", "a").ok().stdout, "use tabs", "/compact 日本語")
	w.equal(w.shownTurns("a", ".prompt"), `["JOB"]`)
	w.perclst("send", "a", "late").fails(4, "not_running", "perclst resume")
}

func TestSendAfterQueuesATurnForEach(t *testing.T) {
	w := newWorld(t)
	agent := w.gatedAgent()
	w.model.On("second", say("two"))
	w.model.On("/cost", say("three"))
	w.perclst("send", "a", "--after", "second").ok()
	w.perclst("send", "a", "--after", "/cost").ok()
	w.write("go", "")
	w.equal(agent.wait().ok().json().Get("content").Str, "three")
	w.equal(w.shownTurns("a", ".answer"), `["worked","two","three"]`)
}

func TestSendNowCutsTheTurnShort(t *testing.T) {
	w := newWorld(t)
	agent := w.gatedAgent()
	slow := say("never")
	slow.DelayMS = 80_000
	w.model.On("think", slow)
	w.model.On("enough", say("stopped"))
	w.perclst("send", "a", "--now", "think").ok() // in a tool
	w.eventually("the model thinks", func() bool { return strings.Contains(w.lastRequest().Conversation(), "think") })
	w.perclst("send", "a", "--now", "enough").ok() // in a reply
	result := agent.wait().ok().json()
	w.equal(result.Get("[content,terminal_reason,undelivered_messages]").Raw, `["stopped","completed"]`)
	w.equal(w.shownTurns("a", ".prompt"), `["JOB","think","enough"]`)
}
