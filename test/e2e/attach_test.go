package e2e

import (
	"os"
	"strings"
	"testing"

	"perclst/test/model"
)

// writes is one step for each file, so that the questions come in this order.
func (w *world) writes(paths ...string) (steps []model.Step) {
	for _, path := range paths {
		steps = append(steps, calls(writeCall(path, "new")))
	}
	return append(steps, say("done"))
}

func (w *world) nextQuestion() (id string) {
	w.Helper()
	w.eventually("a question waits", func() bool {
		id = w.perclst("approve", "s", "--list", "-f", "json").ok().json().Get("0.id").Str
		return id != ""
	})
	return id
}

func TestCoreAllEditsStayInsideTheWorkspace(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	outside := t.TempDir()
	w.write(w.home+"/.claude/settings.json", `{"permissions":{"ask":["Edit(asked.txt)"],"deny":["Edit(denied.txt)"]}}`)
	w.must(os.Symlink(outside, w.path("out")))
	w.must(os.Symlink(outside+"/dangling", w.path("dangling")))
	w.must(os.Symlink(".git", w.path("alias")))
	w.must(os.Mkdir(w.path("tools"), 0o700))
	w.must(os.Symlink("tools", w.path(".claude")))
	closed := []string{
		outside + "/plain", w.path("out/linked"), w.path("dangling"), w.path("out") + "/../dotted", w.path(".git/x"),
		w.path("alias/y"), w.path(".claude/settings.local.json"), w.path("tools/settings.json"), w.path(".mcp.json"),
		w.path("sub/.claude/settings.json"), w.path(".perclst/config.json"), w.path("asked.txt"), w.path("denied.txt"),
	}
	w.model.On("first", w.writes(w.path("a"), w.path("new/b"))...)
	w.model.On("again", w.writes(append(closed, w.path("c"))...)...)

	term := w.terminal("perclst start first --name s")
	w.contains(term.answer("e"), "e = allow all edits")
	term.exits(0)
	w.equal(w.read("a")+w.read("new/b"), "newnew")

	w.perclst("resume", "s", "again").exits(5)
	w.equal(w.read("c"), "new")
	for _, path := range closed {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("%s was written", path)
		}
	}

	w.model.On("plan", w.writes(w.path("planned"))...)
	w.perclst("resume", "s", "plan", "--permission-mode", "plan")
	w.model.On("think", calls(call("EnterPlanMode")), calls(writeCall(w.path("planned"), "new")))
	w.perclst("resume", "s", "think")
	w.equal(w.exists("planned"), false)
}

func TestAllEditsDoNotFollowAForkIntoAWorktree(t *testing.T) {
	w := newWorld(t)
	w.write("file", "x")
	w.gitInit()
	w.sh("git add -A && git -c user.name=n -c user.email=e commit -q --allow-empty -m base").ok()
	w.model.On("first", append([]model.Step{bash("touch t")}, w.writes(w.path("a"), w.path("b"))...)...)
	w.perclst("start", "first", "--name", "s", "-d").ok()
	command := w.nextQuestion()
	w.perclst("approve", "--allow", command, "--edits").fails(2, "usage", "no ordinary edit")
	w.perclst("approve", "--deny", command).ok()
	w.perclst("approve", "--allow", w.nextQuestion(), "--edits").ok()
	w.perclst("wait", "s").ok()
	w.equal(w.read("b"), "new")

	w.model.On("forked", w.writes(w.path("parents"), "own")...)
	result := w.perclst("fork", "s", "forked", "-w", "--on-permission", "deny", "-f", "json").ok().json()
	w.equal(len(result.Get("permission_denials").Array()), 2)
	w.equal(w.exists("parents"), false)
}

func TestAttachAsksSendsAndHoldsAQuestionWhileALineIsTyped(t *testing.T) {
	w := newWorld(t)
	w.model.On("chore", bash("touch began; until [ -e go ]; do sleep 0.1; done"), bash("touch second"))
	w.perclst("start", "chore", "--name", "s", "-d").ok()
	term := w.terminal("perclst attach s")
	term.answer("y")
	w.awaitFile("began")
	term.send("please sa")
	term.expect("please sa")
	w.write("go", "")
	term.expect("A question is waiting")
	term.send("y\r")
	term.expect("[y/N] ")
	w.equal(w.exists("second"), false)
	term.send("n\r")
	term.exits(0)
	w.equal(w.exists("second"), false)
	w.contains(w.lastRequest().Conversation(), "please say")
}

func TestAttachLeavesOnCtrlCAndOtherwiseExitsAsTheRunDid(t *testing.T) {
	w := newWorld(t)
	w.model.On("chore", bash("touch one"), bash("touch two"), model.Step{Status: 400})
	w.perclst("start", "chore", "--name", "s", "-d").ok()
	term := w.terminal("trap : INT; perclst attach s; exit $?")
	term.expect("[y/N] ")
	term.send("\x03")
	w.contains(term.exits(130), "still running")

	term = w.terminal("perclst attach s")
	term.expect("[y/N] ")
	term.send("y")
	w.perclst("approve", "--allow", w.nextQuestion()).ok()
	term.expect("answered elsewhere")
	term.answer("")
	term.exits(1)
	w.equal(w.exists("two"), false)
	w.perclst("attach", "s").exits(1)
}

func TestApproveFollowAsksUntilTheRunEnds(t *testing.T) {
	w := newWorld(t)
	w.model.On("chore", append([]model.Step{bash("touch one")}, w.writes(w.path("a"), w.path("b"))...)...)
	w.perclst("start", "chore", "--name", "s", "-d").ok()
	w.perclst("approve", "--follow").exits(5)
	term := w.terminal("perclst approve --follow s")
	w.lacks(term.answer("y"), "all edits")
	term.answer("e")
	term.exits(0)
	w.equal(w.read("b"), "new")
}

func TestPipelineQuestionKeepsTheTasksAndLastCallsInSight(t *testing.T) {
	w := newWorld(t)
	w.model.On("chore", bash("echo looked"), bash("touch one"))
	w.write("p.json", `{"tasks":[{"type":"agent","task":"chore"},{"type":"script","name":"later","command":"true"}]}`)
	term := w.terminal("perclst run p.json")
	question := term.answer("y")
	const erase = "\r\x1b[J"
	w.contains(question[strings.LastIndex(question, erase):], "later", "echo looked", "touch one")
	term.exits(0)

	id := w.perclst("run", "p.json", "-d").ok().line()
	term = w.terminal("perclst attach " + id)
	term.answer("y")
	w.contains(term.exits(0), "later")
}

func TestALineBegunAsAQuestionAppearsIsAMessage(t *testing.T) {
	w := newWorld(t)
	w.model.On("chore", bash("touch one"))
	w.perclst("start", "chore", "--name", "s", "-d").ok()
	term := w.terminal("perclst attach s")
	term.expect("wants to use")
	term.send("yes\r")
	term.expect("message: yes")
	term.answer("n")
	w.lacks(term.exits(0), "answer with")
	w.equal(w.exists("one"), false)
}

func TestAWordTypedAtTheBoardGrantsNothing(t *testing.T) {
	w := newWorld(t)
	w.model.On("chore", bash("touch one"))
	w.perclst("start", "chore", "--name", "s", "-d").ok()
	w.nextQuestion()
	term := w.with("TERM=xterm-256color").terminal("perclst ps --watch")
	term.expect("asks")
	term.send("oka")
	term.expect("wants to use")
	term.send("y\r")
	term.expect("put off")
	term.expect("q quit")
	term.send("a")
	term.answer("n")
	w.perclst("wait", "s").ok()
	w.equal(w.exists("one"), false)
}
