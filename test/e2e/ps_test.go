package e2e

import (
	"math"
	"testing"
	"time"

	"perclst/lib/tty"
)

// holdUntil is a tool call that lasts until the test makes this file.
func holdUntil(file string) string { return "until test -e " + file + "; do sleep 0.05; done" }

func TestCostIsLiveAndOfThisRunOnly(t *testing.T) {
	w := newWorld(t)
	w.model.On("HOLD", bash(holdUntil("go")))
	for _, command := range []string{"start HOLD -n s", "resume s HOLD"} {
		screen := w.terminal("perclst " + command + " --yes")
		screen.expect(" · $0.")
		costs := w.perclst("logs", "s", "--format", "json").events().Get(`#(type=="cost")#`).Array()
		w.write("go", "")
		screen.exits(0)
		w.sh("rm go").ok()
		total := w.perclst("wait", "s", "--jq", "..|.cost_usd?|numbers").json().Float()
		w.equal(len(costs), 1)
		w.equal(costs[0].Get("context_window_tokens").Int() > 0, true)
		if first := costs[0].Get("cost_usd").Float(); math.Abs(first-total/2) > total/4 {
			t.Errorf("%s: the first of two replies cost %v, and both %v", command, first, total)
		}
	}
}

// awaitPS waits until a jq expression is true of what ps lists.
func (w *world) awaitPS(expression string) {
	w.Helper()
	w.eventually("ps has "+expression, func() bool { return w.perclst("ps", "--jq", expression).ok().line() == "true" })
}

func TestPSListsRunsQuestionsAndPipelines(t *testing.T) {
	w := newWorld(t)
	w.equal(w.perclst("ps", "-f", "json").ok().line(), "[]")
	w.perclst("ps", "--watch").fails(5, "no_terminal")
	one, two := w.path("one"), w.path("two")
	w.model.On("WRITE", calls(writeCall(one, "1"), writeCall(two, "2")), calls(writeCall(one, "3")),
		calls(writeCall(one+"/below", "refused")), bash(holdUntil("go")))
	w.model.On("ASK", bash("touch asked"))
	w.write("p.yaml", "tasks: [{type: agent, name: inner, task: ASK}]")
	w.perclst("start", "WRITE", "-n", "writer", "--yes", "--detach").ok()
	w.awaitPS(`.[0] | .cost_usd > 0 and (.activity | startswith("Bash(until"))`)
	w.perclst("run", "p.yaml", "--detach").ok()
	w.awaitPS(`length == 3 and all(.cost_usd > 0) and (.[1:] | all(.status == "waiting"))`)

	runs := w.perclst("ps", "-f", "json").ok().json()
	w.equal(runs.Get("#.name").Raw, `["writer","p.yaml","inner"]`)
	w.equal(runs.Get("#.kind").Raw, `["session","pipeline","session"]`)
	w.equal(runs.Get("#.files_changed").Raw, `[2,0,0]`)
	w.equal(runs.Get("2.run_id").Str, runs.Get("1.id").Str)
	w.equal(runs.Get("1.activity").Str, "asks: Bash(touch asked)")
	w.equal(w.perclst("runs", runs.Get("1.id").Str, "--jq", "[..|.cost_usd?|numbers] | any(. > 0)").line(), "true")

	w.perclst("approve", "--allow", runs.Get("1.question_id").Str).ok()
	w.awaitPS(`map(.name) == ["writer"]`)
	w.sh("kill -9 $(cut -c1-10 ~/.perclst/locks/" + runs.Get("0.id").Str + ".run)").ok()
	w.awaitPS(". == []")
	w.awaitNoProcess()
}

func TestBoardAnswersMessagesComparesAndStops(t *testing.T) {
	w := newWorld(t)
	w.write("notes", "old\n")
	w.gitInit()
	hostile := bash("echo 日本語 >notes")
	hostile.Text = "before\x1b]0;title\x07after"
	w.model.On("ASK", hostile)
	w.model.On("こんにちは", bash("touch heard; "+holdUntil("never")))
	w.perclst("start", "ASK", "-n", "作業", "--detach").ok()
	w.awaitPS(`.[0].status == "waiting"`)

	screen := w.with("TERM=xterm-256color").terminal("perclst ps --watch")
	screen.expect("after")
	screen.send("mこんにちはx\x7f\r")
	screen.expect("Sent")
	screen.send("a")
	screen.answer("y")
	w.awaitPS(`.[0].activity | startswith("asks: Bash(touch heard")`)
	screen.expect("heard")
	screen.send("d")
	screen.expect("+日本語")
	screen.send("qbusy")
	screen.expect("soon")
	screen.send("s")
	screen.expect("[y/N]")
	time.Sleep(tty.GlanceTime)
	screen.send("y")
	screen.expect("interrupted")
	screen.send("q")
	w.lacks(screen.exits(0), "\x1b]0;title")
	w.equal(w.exists("heard"), false)
}

func TestBoardGivesTheTerminalBackOnSignals(t *testing.T) {
	w := newWorld(t).with("TERM=xterm-256color")
	for signal, exit := range map[string]string{"INT": "130", "TERM": "143", "HUP": "129", "QUIT": "131"} {
		screen := w.terminal(`mode=$(stty -g); sh -c 'echo $$ >pid; exec perclst ps --watch'; echo "exit $?"
			test "$(stty -g)" = "$mode"`)
		screen.expect("Nothing is running")
		w.sh("kill -" + signal + " $(cat pid)").ok()
		screen.expect("\x1b[?1049l")
		screen.expect("exit " + exit)
		screen.exits(0)
	}
}

func TestPSAndDiffKnowWhatARunningAgentsCommandsChanged(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.model.On("WRITE", calls(writeCall(w.path("one"), "1")), bash("echo 2 >one; echo 2 >two"), bash(holdUntil("go")))
	w.perclst("start", "WRITE", "-n", "s", "--yes", "--detach").ok()
	w.awaitPS(`.[0].files_changed == 2`)
	diff := w.perclst("diff", "s", "-f", "json").ok()
	w.equal(diff.stderr, "")
	w.equal(diff.json().Get("files.#.path").Raw, `["one","two"]`)
	w.lacks(diff.stdout, "conflict")

	w.perclst("start", "another").ok()
	w.contains(w.perclst("diff", "s").ok().stderr, "overlapped")
	w.perclst("stop", "s").ok()
}
