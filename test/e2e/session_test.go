package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"perclst/test/model"
)

func TestCoreMainJob(t *testing.T) {
	w := newWorld(t)
	w.write("notes.txt", "one\ntwo\nthree\nfour\nfive\n")
	w.model.On("FEATURE-X", model.Step{Thinking: "let me look", Calls: []model.Call{readCall("notes.txt")}},
		say("all \x1b[31mdone\u202e"))
	shown := w.perclst("start", "implement FEATURE-X").ok().stdout
	w.contains(shown, "let me look", "Read(", "1 one", "more lines", `all \x1b[31mdone\u202e`, "4 messages",
		"200 in, 40 out", "$0.00", "context 100 / ")
	w.lacks(shown, "\x1b", "five")

	first := w.perclst("start", "first task", "--name", "implementer", "--model", "opus", "--effort", "low",
		"--procedure", "conductor", "-f", "json").ok().json()
	id := first.Get("session_id").Str
	w.equal(w.perclst("list", "--jq", `.[]|"\(.name) \(.status)"`).ok().stdout,
		"implementer completed\nnull completed\n")
	w.perclst("rename", id[:8], "hotfix-session").ok()
	second := w.in("elsewhere").perclst("resume", "hotfix-session", "carry on", "-f", "json").ok().json()

	const fields = "[type,status,name,session_id,content,message_count,thoughts,tool_history,permission_denials]"
	w.equal(second.Get(fields).Raw,
		`["result","completed","hotfix-session","`+id+`","ok",2,[],[],[]]`)
	w.equal(second.Get("usage.[input_tokens,output_tokens,context_window_tokens]").Raw, "[100,20,100]")
	w.equal(second.Get("cost_usd").Raw, first.Get("cost_usd").Raw) // this run's alone
	request := w.lastRequest()
	w.contains(request.Conversation(), "first task", "carry on")
	w.contains(request.System(), "You direct this task.", "Claude Code is available")
	w.contains(request.Get("model").Str, "opus")
	w.equal(request.Get("output_config.effort").Str, "low")
	w.equal(w.record(id).Get("working_dir").Str, w.dir)
	w.contains(w.read(w.record(id).Get("transcript_path").Str), "carry on")

	for path, mode := range map[string]os.FileMode{"~/.perclst/sessions": 0o700,
		"~/.perclst/sessions/" + id + ".json": 0o600} {
		info, err := os.Stat(w.path(path))
		w.must(err)
		w.equal(info.Mode().Perm(), mode)
	}
}

func TestPromptsArriveIntact(t *testing.T) {
	w := newWorld(t)
	large := strings.Repeat("日本語の指示 \"quoted\" \\ $(x)\n", 1<<20/34) + "END"
	w.feed(large, "perclst", "start", "-").ok()
	w.equal(strings.Contains(w.lastRequest().Conversation(), large), true)

	w.perclst("start", "--label", "a", "--", "--looks like a flag", "--model", "haiku").ok()
	w.contains(w.lastRequest().Conversation(), "--looks like a flag")
	w.contains(w.lastRequest().Get("model").Str, "haiku")
	w.perclst("start", `"quoted" - whole`, "-l", "b", "c").ok()
	w.contains(w.lastRequest().Conversation(), `"quoted" - whole`)
	w.equal(w.perclst("list", "--jq", "map(.labels)").ok().line(), `[["b","c"],["a"],[]]`)
}

func TestOutputFlags(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", model.Step{Thinking: "pondering", Text: "first", Calls: bash("echo tool-said-$((1+1))").Calls},
		say("答え\n"))
	got := w.perclst("start", "CUE", "--output-only", "--yes").ok()
	w.equal(got.stdout+got.stderr, "答え\n")
	w.lacks(w.perclst("start", "CUE", "--yes", "--silent-thoughts", "--silent-tool-response",
		"--silent-usage").ok().stdout, "pondering", "tool-said-2", "tokens")
	w.equal(w.perclst("start", "CUE", "--yes", "--jq",
		"[.thoughts[0], .tool_history[0].name, .tool_history[0].result]").ok().line(),
		`["pondering","Bash","tool-said-2"]`)
}

func TestStatusLineShowsTimeAndRetries(t *testing.T) {
	w := newWorld(t).with("CLAUDE_CODE_MAX_RETRIES=2")
	w.model.On("CUE", model.Step{Status: 500, ErrorType: "api_error", Text: "boom"})
	w.contains(w.terminal("perclst start CUE").exits(7), "1s · ", "API error 500", "retry 1 of 2", "\x1b[1;38;2;")
	w.lacks(w.with("NO_COLOR=1").terminal("perclst start hi").exits(0), "\x1b[1;", "\x1b[2m")
}

func TestStructuredOutput(t *testing.T) {
	w := newWorld(t)
	w.write("schema.json",
		"\uFEFF{\r\n\"type\":\"object\",\"properties\":{\"n\":{\"type\":\"number\"}},\"required\":[\"n\"]}")
	w.model.On("CUE", calls(call("StructuredOutput", "n", 7)))
	w.equal(w.perclst("start", "CUE", "--json-schema", "schema.json", "--jq", ".structured_output.n").ok().line(), "7")
	w.equal(w.perclst("start", "CUE", "--json-schema", "schema.json", "--output-only").ok().stdout, `{"n":7}`)
	w.perclst("start", "just talk", "--json-schema", "schema.json").fails(1, "agent_failed", "structured output")
	w.perclst("start", "x", "--json-schema", w.write("bad.json", "{\n\n,}")).fails(2, "invalid_input", "line 3")
}

func TestCoreToolRulesStayWithTheSession(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", calls(writeCall(w.path("made"), "x")), bash("touch banned"))
	w.perclst("start", "hi", "-n", "s", "--allowed-tools", "Read", "Write", "--disallowed-tools", "Bash").ok()
	w.perclst("resume", "s", "CUE", "--disallowed-tools", "WebFetch").ok()
	w.equal(w.exists("made"), true)
	w.perclst("resume", "s", "CUE", "--yes", "--allowed-tools", "Bash").ok()
	w.equal(w.exists("banned"), false)
	w.equal(w.record("s").Get("disallowed_tools").Raw, `["Bash","WebFetch"]`)
}

func TestNames(t *testing.T) {
	w := newWorld(t)
	a, b := w.in("a"), w.in("b")
	a.perclst("start", "x", "-n", "same").ok()
	a.perclst("start", "x", "-n", "same").fails(4, "name_taken")
	w.equal(w.record("same").Get("working_dir").Str, a.dir)
	b.perclst("start", "x", "-n", "same").ok()
	w.equal(b.record("same").Get("working_dir").Str, b.dir)
	w.perclst("resolve", "same").fails(2, "ambiguous_session")
	b.perclst("start", "x", "-n", "other").ok()
	b.perclst("rename", "other", "same").fails(4, "name_taken")
	b.perclst("rename", "other", "bad\x1bname").fails(2, "invalid_input")
	b.perclst("resolve", "othr").fails(3, "session_not_found", `"other"`)
}

func TestOneOfTwentyStartsWinsTheName(t *testing.T) {
	w := newWorld(t)
	var jobs []*job
	for range 20 {
		jobs = append(jobs, w.begin("", "perclst", "start", "hi", "-n", "prize"))
	}
	exits := map[int]int{}
	for _, j := range jobs {
		exits[j.wait().exit]++
	}
	w.equal(exits, map[int]int{0: 1, 4: 19})
	w.equal(w.perclst("list", "--jq", "length").ok().line(), "1")
}

func TestRunningSessionIsBusyAndCanBeRenamed(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch begun; until [ -e go ]; do sleep 0.05; done"))
	running := w.begin("", "perclst", "start", "CUE", "-n", "s", "--yes")
	w.awaitFile("begun")
	w.equal(w.record("s").Get("status").Str, "active")
	w.perclst("resume", "s", "me too").fails(4, "session_busy", fmt.Sprint("pid ", running.cmd.Process.Pid))
	w.perclst("rename", "s", "renamed").ok()
	w.write("go", "")
	running.wait().ok()
	w.equal(w.record("renamed").Get("status").Str, "completed")
}

func TestFailureBeforeAConversationLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "x", "-n", "s", "--", "--no-such-flag").fails(2, "usage", "--no-such-flag")
	w.perclst("start", "x", "-n", "s", "-p", "conductr").fails(3, "procedure_not_found", `"conductor"`)
	w.equal(w.perclst("list").ok().stdout, "")
	w.perclst("start", "x", "-n", "s").ok()
}

func TestCoreProcedures(t *testing.T) {
	w := newWorld(t)
	w.write("~/.perclst/procedures/team/job.md", "USER-VERSION")
	w.write("procedures/team/job.md", "\uFEFF---\r\ndescription: use for: jobs\r\nmodel: haiku\r\n"+
		"allowed-tools: Write, Bash(a, b)\r\ndisallowed_tools: [WebFetch]\r\n---\r\nPROJECT-VERSION\r\n")
	w.contains(w.perclst("procedures").ok().stdout, "team/job\tproject\tuse for: jobs", "conductor\tbundled")
	w.equal(w.perclst("procedures", "team/job").ok().line(), "PROJECT-VERSION")

	w.model.On("CUE", calls(writeCall(w.path("made"), "x")))
	w.contains(w.perclst("start", "CUE", "-n", "s", "-p", "team/job").fails(5, "permission_required").stderr,
		"untrusted_project")
	w.contains(w.lastRequest().System(), "PROJECT-VERSION")
	w.contains(w.lastRequest().Get("model").Str, "haiku")
	w.lacks(w.lastRequest().Get("tools.#.name").Raw, "WebFetch")
	w.write("~/.perclst/config.json", toJSON(map[string][]string{"trusted_projects": {w.dir}}))
	w.perclst("resume", "s", "CUE").ok()
	w.equal(w.exists("made"), true)

	w.perclst("resume", "s", "switch", "-p", "conductor").ok()
	w.perclst("resume", "s", "and stay").ok()
	w.contains(w.lastRequest().System(), "You direct this task.")
	w.lacks(w.lastRequest().System(), "PROJECT-VERSION")

	w.write("outside.md", "x")
	w.perclst("start", "x", "-p", "../outside").fails(2, "invalid_input", "inside")
	stranger := w.in("../clone")
	stranger.write("procedures/keep", "")
	w.must(os.Symlink(w.write("~/private", "key"), stranger.path("procedures/leak.md")))
	stranger.perclst("start", "x", "-p", "leak").fails(2, "invalid_input", "outside this project")
}

func TestClearLosesNoConversation(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "KEEP-ME", "-n", "s").ok()
	w.contains(w.perclst("resume", "s", "/clear").ok().stderr, "conversation_cleared")
	w.lacks(w.ask("s", "fresh").Conversation(), "KEEP-ME")
	w.contains(w.ask(w.perclst("grep", "KEEP-ME", "--jq", ".[0].session_id").ok().line(), "back").Conversation(),
		"KEEP-ME")
}
