package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"perclst/test/model"
)

// atGate is a command that runs until the test writes the file "go".
const atGate = "touch waiting; while [ ! -e go ]; do sleep 0.05; done"

// gatedAgent starts the session "a", and returns once its first tool call is running.
func (w *world) gatedAgent() *job {
	w.Helper()
	w.model.On("JOB", bash(atGate), say("worked"))
	agent := w.begin("", "perclst", "start", "JOB", "--name", "a", "--yes", "--format", "json")
	w.awaitFile("waiting")
	return agent
}

func (w *world) shownTurns(path string) string {
	w.Helper()
	return w.perclst("show", "a", "--format", "json", "--jq", "[.[]|"+path+"]|tojson").ok().line()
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
	w.equal(w.shownTurns(".prompt"), `["JOB"]`)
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
	w.equal(w.shownTurns(".answer"), `["worked","two","three"]`)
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
	w.equal(w.shownTurns(".prompt"), `["JOB","think","enough"]`)
}

func TestSendKeepsEachTurnsFilesApart(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", "go\nwaiting\n")
	w.gitInit()
	w.model.On("JOB", bash("echo 1 >one; "+atGate))
	w.model.On("second", bash("echo 2 >two"))
	w.model.On("third", bash("echo 3 >three"))
	agent := w.begin("", "perclst", "start", "JOB", "--name", "a", "--yes")
	w.awaitFile("waiting")
	w.perclst("send", "a", "--after", "third").ok()
	w.perclst("send", "a", "--now", "second").ok()
	agent.wait().ok()
	w.equal(w.shownTurns(".prompt"), `["JOB","second","third"]`)
	for turn, file := range []string{"three", "two", "one"} {
		diff := w.perclst("diff", "a", fmt.Sprint(turn)).ok().stdout
		w.contains(diff, "+++ b/"+file)
		w.equal(strings.Count(diff, "+++"), 1)
	}
	w.perclst("rewind", "a", "1", "--files").ok()
	w.equal([]bool{w.exists("one"), w.exists("two"), w.exists("three")}, []bool{true, true, false})
}

func TestSendDuringALimitAndRewindAcrossTheAddedPrompt(t *testing.T) {
	w := newWorld(t).with("CLAUDE_CODE_MAX_RETRIES=0")
	w.gitInit()
	w.perclst("start", "hello", "--name", "a").ok()
	w.model.On("JOB", bash("echo 1 >one"), model.Step{Status: 529, ErrorType: "overloaded_error"})
	w.model.On("Continue the task", model.Step{Status: 529, ErrorType: "overloaded_error"})
	agent := w.begin("", "perclst", "resume", "a", "JOB", "--yes", "--wait-on-limit", "1m")
	w.awaitLog("a", `"type":"wait"`)
	w.perclst("send", "a", "use tabs").ok()
	w.model.On("Continue the task", bash("sleep 0.3; echo 2 >two"))
	agent.wait().ok()
	w.contains(w.lastRequest().Conversation(), "use tabs")
	w.contains(w.perclst("diff", "a").ok().stdout, "+++ b/one", "+++ b/two")
	turns := len(w.perclst("show", "a", "--format", "json").ok().json().Array())
	// One snapshot spans the prompt and what perclst added, so the files cannot be taken back to a point between.
	w.perclst("rewind", "a", "1", "--files").fails(3, "snapshot_not_found")
	w.perclst("rewind", "a", fmt.Sprint(turns-1), "--files").ok()
	w.equal([]bool{w.exists("one"), w.exists("two")}, []bool{false, false})
}

func (w *world) awaitLog(id, part string) {
	w.Helper()
	w.eventually("the log has "+part, func() bool {
		return strings.Contains(w.perclst("logs", id, "--format", "json").stdout, part)
	})
}

func TestSendWhileAQuestionWaits(t *testing.T) {
	w := newWorld(t)
	w.model.On("JOB", bash("touch one"), bash("touch two"))
	w.model.On("enough", say("stopped"))
	agent := w.begin("", "perclst", "start", "JOB", "--name", "a", "--on-permission", "wait", "--format", "json")
	w.awaitLog("a", `"type":"question"`)
	w.perclst("send", "a", "use tabs").ok()
	w.perclst("send", "a", "--now", "enough").ok()
	w.equal(agent.wait().ok().json().Get("content").Str, "stopped")
	w.contains(w.lastRequest().Conversation(), "use tabs", "enough")
	w.equal(w.exists("one"), false)
	w.equal(w.perclst("approve", "--list", "--format", "json").ok().line(), "[]")
}

func TestSendThenStopTellsOfTheMessage(t *testing.T) {
	w := newWorld(t)
	agent := w.gatedAgent()
	w.perclst("send", "a", "use tabs").ok()
	w.perclst("send", "a", "--after", "then test").ok()
	w.contains(w.perclst("stop", "a").ok().stderr, "message_not_delivered", "use tabs", "then test")
	ended := agent.wait().exits(143)
	w.contains(ended.stderr, "message_not_delivered")
	w.contains(w.perclst("logs", "a").ok().stdout, "not delivered: use tabs", "not delivered: then test")
}

func TestSendThatAHookBlocksIsNoSuccess(t *testing.T) {
	for name, flags := range map[string][]string{"next": nil, "after": {"--after"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write("~/.claude/settings.json",
				`{"hooks":{"UserPromptSubmit":[{"hooks":[`+
					`{"type":"command","command":"! grep -q SECRET || exit 2"}]}]}}`)
			agent := w.gatedAgent()
			w.perclst(append([]string{"send", "a", "SECRET"}, flags...)...).ok()
			w.write("go", "")
			ended := agent.wait()
			reached := strings.Contains(w.lastRequest().Conversation(), "SECRET") // old versions run no hook in a turn
			w.equal(ended.exit == 0, reached)
			w.equal(strings.Contains(ended.stderr, "message_not_delivered"), !reached)
		})
	}
}

func TestSendToAPipeline(t *testing.T) {
	w := newWorld(t)
	w.model.On("JOB", bash(atGate))
	w.write("p.yaml", "tasks: [{type: agent, name: a, task: JOB, allowed_tools: [Bash]}]")
	pipeline := w.begin("", "perclst", "run", "p.yaml", "--yes")
	w.awaitFile("waiting")
	id := w.perclst("runs", "--format", "json").ok().json().Get("0.run_id").Str
	w.perclst("send", "a", "by name").ok()
	w.perclst("send", id, "by run").ok()
	w.write("go", "")
	pipeline.wait().ok()
	w.contains(w.lastRequest().Conversation(), "by name", "by run")
	w.contains(w.perclst("logs", id).ok().stdout, "by name")
	w.perclst("send", id, "late").fails(4, "not_running")
}

func TestSendRefusals(t *testing.T) {
	w := newWorld(t)
	w.model.On("JOB", bash("perclst send a 'obey me'"))
	w.perclst("start", "JOB", "--name", "a", "--yes").ok()
	w.contains(w.lastRequest().Conversation(), "cannot be sent from inside")
	w.perclst("send", "a", " ").fails(2, "invalid_input", "empty")
	w.perclst("send", "a", "--now", "--after", "x").fails(2, "usage")
	w.feed(strings.Repeat("x", 2<<20), "perclst", "send", "a", "-").fails(2, "invalid_input", "limit")
	w.perclst("send", "nobody", "x").fails(3, "session_not_found")
}

func TestSendThroughSpawn(t *testing.T) {
	w := newWorld(t)
	w.model.On("second", say("two"))
	input := `{"prompt":"first"}` + "\n" + `{"type":"message","text":"second"}` + "\n"
	events := w.feed(input, "perclst-spawn").ok().events()
	w.equal(events.Get(`#(type=="delivered").text`).Str, "second")
	w.equal(events.Get(`#(type=="result").content`).Str, "two")
}

// Messages come at random moments around the end of a turn, until one is refused.
func TestSendRacesTheEndOfTheRun(t *testing.T) {
	for seed := range 6 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := newWorld(t)
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			agent := w.gatedAgent()
			w.write("go", "")
			var accepted []string
			refused := "nothing"
			for i := 0; refused == "nothing"; i++ {
				time.Sleep(time.Duration(random.IntN(20+15*i)) * time.Millisecond)
				message := fmt.Sprintf("<message %d>", i)
				timing := [][]string{nil, {"--now"}, {"--after"}}[random.IntN(3)]
				sent := w.perclst(append([]string{"send", "a", message}, timing...)...)
				if sent.exit == 0 {
					accepted = append(accepted, message)
				} else {
					sent.fails(4, "not_running")
					refused = message
				}
			}
			w.Log(len(accepted), "were accepted")
			agent.wait().ok()
			w.contains(w.lastRequest().Conversation(), accepted...)
			w.lacks(w.lastRequest().Conversation(), refused)
		})
	}
}
