package e2e

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"perclst/test/model"
)

func TestCoreQuestionsGoToTheTerminalPastPipes(t *testing.T) {
	w := newWorld(t)
	w.write("old.txt", "keep\nbefore\n")
	w.model.On("CUE", bash("touch yes"), bash("touch no"), bash("touch why"), calls(readCall(w.path("old.txt"))),
		calls(call("Edit", "file_path", w.path("old.txt"), "old_string", "before", "new_string", "after")))
	term := w.terminal("echo CUE | perclst start - -f json | cat >result.json")
	w.contains(term.answer("y"), "Bash", "touch yes")
	term.answer("")
	term.answer("d")
	term.expect("Message for the agent: ")
	term.send("use make instead\r")
	w.contains(term.answer("Y"), "│  keep", "│ -before", "│ +after")
	term.exits(0)
	w.equal([]bool{w.exists("yes"), w.exists("no"), w.exists("why")}, []bool{true, false, false})
	w.equal(w.read("old.txt"), "keep\nafter\n")
	w.contains(w.lastRequest().Conversation(), "use make instead")
	w.equal(w.sh(`jq -c '[.status, .permission_denials[].tool_input.command]' result.json`).line(),
		`["completed","touch no","touch why"]`)
}

func TestCoreAlwaysIsNarrowAndLastsTheSession(t *testing.T) {
	w := newWorld(t)
	odd := w.path("app/(auth)/[id]*.txt")
	write := func(path string) model.Step { return calls(writeCall(path, "x")) }
	w.model.On("FIRST", bash("git init -q one"), bash("git init -q two"), write(w.path("a")), write(w.path("b")),
		write(odd))
	term := w.terminal("perclst start FIRST -n s")
	w.contains(term.answer("a"), "Bash(git init *)")
	w.contains(term.answer("a"), "Edit(/"+w.path("a")+")")
	w.contains(term.answer("n"), w.path("b"))
	term.answer("a")
	term.exits(0)
	w.equal(w.exists("two"), true)
	w.equal(w.exists(".claude/settings.local.json"), false)

	w.sh("rm -r a app").ok()
	w.model.On("SECOND", bash("git init -q three"), write(w.path("a")), write(odd), write(w.path("app/(auth)/i.txt")))
	got := w.perclst("resume", "s", "SECOND", "-f", "json").fails(5, "permission_required")
	w.equal(got.json().Get("permission_denials.#.tool_input.file_path").Raw,
		toJSON([]string{w.path("app/(auth)/i.txt")}))
	w.equal([]bool{w.exists("three"), w.exists("a"), w.exists(odd)}, []bool{true, true, true})
}

func TestCoreWithNoTerminalTheHintWorks(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("git init -q one"), bash("echo $(echo ') Bash (') > two"),
		calls(writeCall(w.path(".claude/three"), "x")), say("tried"))
	got := w.perclst("start", "CUE", "--output-only").fails(5, "permission_required",
		"--allowed-tools 'Bash(git init *)'")
	w.equal(got.stdout, "tried")
	_, flags, _ := strings.Cut(got.failure().Get("hint").Str, ": ")
	w.sh("perclst start CUE " + flags).ok()
	w.equal([]bool{w.exists("one"), w.exists("two"), w.exists(".claude/three")}, []bool{true, true, true})
	w.model.On("OTHER", bash("touch four"))
	w.sh("perclst start OTHER "+flags).fails(5, "permission_required")
}

func TestPolicies(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch a"), bash("rm -f precious"))
	w.write("precious", "")
	w.equal(w.perclst("start", "CUE", "--on-permission", "deny", "--jq", ".permission_denials|length").ok().line(), "2")
	w.equal(w.exists("a"), false)
	w.write("~/.perclst/config.json", `{"disallowed_tools":["Bash(rm *)"]}`)
	w.contains(w.perclst("start", "CUE", "--yes").ok().stdout, "denied: Bash(rm -f precious)")
	w.equal([]bool{w.exists("a"), w.exists("precious")}, []bool{true, true})

	w.write(".claude/settings.json", `{"permissions":{"defaultMode":"acceptEdits"}}`)
	w.model.On("WRITE", calls(writeCall(w.path("b"), "x")))
	w.perclst("start", "WRITE").fails(5, "permission_required")
	w.perclst("start", "WRITE", "--permission-mode", "acceptEdits").ok()
}

func TestKeysTypedEarlyDoNotAnswer(t *testing.T) {
	w := newWorld(t)
	w.write("q.json", `{"tool_name":"Bash","input":{"command":"rm x \u001b[2K\u202e\nAllow Bash? "}}`)
	term := w.terminal("stty raw -echo; stty -g >before; echo ready; until [ -e go ]; do sleep 0.05; done; " +
		"perclst-tty <q.json >out; stty -g >after")
	term.expect("ready")
	term.send("y\ry\n")
	w.write("go", "")
	w.contains(term.answer(""), `│ rm x \x1b[2K\u202e`, "│ Allow Bash? ")
	term.exits(0)
	w.equal(w.read("out"), `{"behavior":"deny"}`+"\n")
	w.equal(w.read("after"), w.read("before"))
	w.equal(w.feed(w.read("q.json"), "perclst-tty").fails(5, "no_terminal").json().Get("behavior").Str, "deny")
}

func TestQuestionsComeOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", calls(readCall(w.write("../a", "A")), readCall(w.write("../b", "B"))))
	term := w.terminal("perclst start CUE -f json >1.json & perclst start CUE -f json >2.json; wait")
	for range 4 {
		w.equal(strings.Count(term.expect("[y/N] "), "wants to use"), 1)
		w.sh("sleep 0.3")
		w.lacks(term.text()[term.used:], "wants to use")
		term.send("y\r")
	}
	term.exits(0)
	w.equal(w.sh("jq -c '[.tool_history[].is_error]' 1.json 2.json").stdout, "[false,false]\n[false,false]\n")
}

func TestCancelledQuestionIsWithdrawn(t *testing.T) {
	w := newWorld(t)
	w.script("user-hook", `until [ -e decided ]; do sleep 0.05; done
echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`)
	w.write("~/.claude/settings.json",
		`{"hooks":{"PermissionRequest":[{"hooks":[{"type":"command","command":"user-hook"}]}]}}`)
	w.model.On("CUE", bash("touch made"))
	term := w.terminal("perclst start CUE")
	term.expect("[y/N] ")
	w.write("decided", "")
	w.contains(term.exits(0), "withdrawn")
	w.equal(w.exists("made"), true)
}

func TestCtrlCAtAQuestion(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch made"))
	term := w.terminal("exec perclst start CUE -n s")
	term.expect("[y/N] ")
	term.send("y\x03")
	term.exits(130)
	w.equal(w.exists("made"), false)
	w.equal(w.record("s").Get("status").Str, "interrupted")
}

func TestCoreAskUserQuestionIsAMenu(t *testing.T) {
	w := newWorld(t)
	options := `"header":"H","options":[{"label":"Red","description":"warm"},{"label":"Blue","description":"cold"}]`
	w.model.On("CUE",
		calls(call("AskUserQuestion", "questions", json.RawMessage(`[{"question":"One?","multiSelect":false,`+options+
			`},{"question":"Many?","multiSelect":true,`+options+`},{"question":"Own?","multiSelect":false,`+
			options+`}]`))))
	term := w.terminal("perclst start CUE")
	for _, line := range []string{"2", "1, 2", "緑がいい"} {
		w.contains(term.expect("(Enter skips): "), "1. Red", "cold")
		term.send(line + "\r")
	}
	term.exits(0)
	w.contains(w.lastRequest().Conversation(), `"One?"="Blue"`, `"Many?"="Red, Blue"`, `"Own?"="緑がいい"`)
	w.perclst("start", "CUE").fails(5, "permission_required", "AskUserQuestion")
	w.equal(w.perclst("start", "CUE", "--yes", "--jq", ".permission_denials[].tool_name").ok().line(),
		"AskUserQuestion")
}

func TestExitPlanModeShowsThePlan(t *testing.T) {
	w := newWorld(t)
	w.write("q.json", `{"tool_name":"ExitPlanMode","input":{"plan":"1. measure\n2. cut"}}`)
	term := w.terminal("perclst-tty <q.json")
	w.contains(term.answer("y"), "has a plan", "│ 1. measure", "│ 2. cut")
	w.contains(term.exits(0), `{"behavior":"allow"}`)

	w.model.On("CUE", calls(call("ExitPlanMode")), calls(writeCall(w.path("a"), "x")))
	term = w.terminal("perclst start CUE --permission-mode plan")
	w.contains(term.answer("y"), "has a plan")
	w.contains(term.answer("n"), "Write") // approving a plan approves no edit
	term.exits(0)
}

func TestDenialsHoldHoweverTheyAreWritten(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch a"), calls(writeCall(w.path("b"), "x")))
	w.perclst("start", "CUE", "--yes", "--disallowed-tools", "bash, Write(b)").ok()
	w.perclst("start", "CUE", "--yes", "--disallowed-tools", "Bash(touch").fails(2, "invalid_input", "unbalanced")
	w.write("procedures/careful.md", "---\ndisallowed_tools: [Bash, Write]\n---\nx")
	w.perclst("start", "hi", "-n", "s", "-p", "careful").ok()
	w.perclst("resume", "s", "CUE", "-p", "conductor", "--yes").ok()
	w.equal([]bool{w.exists("a"), w.exists("b")}, []bool{false, false})
}

func TestASuspendedQuestionIsShownAgain(t *testing.T) {
	w := newWorld(t)
	w.write("q.json", `{"tool_name":"Bash","input":{"command":"make it"}}`)
	term := w.terminal("exec perclst-tty <q.json")
	term.expect("[y/N] ")
	w.must(term.cmd.Process.Signal(syscall.SIGCONT))
	w.contains(term.answer("n"), "make it")
	term.exits(0)
}
