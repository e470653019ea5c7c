package e2e

import (
	"testing"

	"perclst/lib/claude"
	"perclst/lib/text"
	"perclst/test/model"
)

// userHook makes command the one hook in the user's Claude settings.
func (w *world) userHook(event, command string) {
	w.write("~/.claude/settings.json",
		`{"hooks":{"`+event+`":[{"hooks":[{"type":"command","timeout":30,"command":`+toJSON(command)+`}]}]}}`)
}

func printing(output string) string { return "echo " + text.ShellQuote(output) }

func TestCoreTurnsThatAHookEnds(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("ls"), say("done"))
	w.equal(w.perclst("start", "CUE", "--jq", ".terminal_reason").ok().line(), "completed")
	stop := `{"continue":false,"stopReason":"policy says stop"}`
	for _, c := range []struct{ event, output, reason, mentioned string }{
		{"PreToolUse", stop, "hook_stopped", "policy says stop"},
		{"PostToolUse", stop, "hook_stopped", "policy says stop"},
		{"Stop", stop, "stop_hook_prevented", "policy says stop"},
		{"PreToolUse", `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"defer"}}`,
			"tool_deferred", "Bash(ls)"},
	} {
		w.userHook(c.event, printing(c.output))
		got := w.perclst("start", "CUE", "-f", "json").fails(1, "agent_failed", c.mentioned)
		w.equal(got.json().Get("terminal_reason").Str, c.reason)
	}
}

func TestCoreSlashCommands(t *testing.T) {
	w := newWorld(t).with("CLAUDE_CODE_MAX_RETRIES=0")
	w.perclst("start", "/compact").fails(1, "agent_failed", "No messages")
	w.write("~/.claude/commands/broken.md", "---\nallowed-tools: Bash(false)\n---\nLook at !`false`")
	w.write("~/.claude/commands/fine.md", "Say FINE")
	w.model.On("Say FINE", say("fine indeed"))
	w.perclst("start", "/broken").fails(1, "agent_failed", "Shell command failed")
	w.equal(w.perclst("start", "/fine", "-n", "s", "--output-only").ok().stdout, "fine indeed")
	w.contains(w.perclst("resume", "s", "/context", "--output-only").ok().stdout, "Context Usage")
	w.perclst("resume", "s", "two").ok()
	w.perclst("fork", "s", "/compact").ok()
	w.model.On("summary of the conversation", model.Step{Status: 401, ErrorType: "authentication_error", Text: "no"})
	w.perclst("resume", "s", "/compact").fails(8, "auth_failed", "401")
}

func TestCoreTurnThatWasNotSaved(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "one", "-n", "s").ok()
	w.model.On("CUE", bash("sleep 0.3; for f in ~/.claude/projects/*/*.jsonl; do ln -sf /dev/null \"$f\"; done"),
		say("done"))
	got := w.perclst("resume", "s", "CUE", "--yes", "-f", "json").fails(1, "not_saved")
	w.equal(got.json().Get("content").Str, "done")

	w.sh("rm -r ~/.claude/projects; touch ~/.claude/projects").ok()
	w.feed(`{"prompt":"hi"}`, "perclst-spawn").fails(1, "not_saved")
}

func TestCoreAnswerPastTheOutputCapIsWhole(t *testing.T) {
	w := newWorld(t)
	aside := bash("ls")
	aside.Text = "Let me look."
	w.model.On("CUE", aside, model.Step{Text: "one ", StopReason: "max_tokens"},
		model.Step{Text: "two ", StopReason: "max_tokens"}, say("three"))
	w.equal(w.perclst("start", "CUE", "-n", "s", "--output-only").ok().stdout, "one two three")
	w.equal(w.perclst("show", "s", "--jq", ".[].answer").ok().line(), "one two three")

	w.model.On("AGAIN", say("draft"), say("final"))
	w.userHook("Stop", "[ -e once ] || { touch once; echo more >&2; exit 2; }")
	w.equal(w.perclst("start", "AGAIN", "--output-only").ok().stdout, "final")
}

func TestClaudesWarningsReachTheUserAndTheResult(t *testing.T) {
	w := newWorld(t)
	w.equal(w.perclst("start", "hi").ok().stderr, "")
	warned := func(code, mentioned string, args ...string) {
		t.Helper()
		got := w.perclst(append([]string{"start", "hi", "-f", "json"}, args...)...).ok()
		w.contains(got.stderr, code, mentioned)
		w.contains(got.json().Get(`warnings.#(code=="`+code+`").warning`).Str, mentioned)
	}
	warned("mcp_failed", "mydb", "--", `--mcp-config={"mcpServers":{"mydb":{"command":"/nonexistent"}}}`)
	w.write("~/.claude/settings.json", `{"availableModels":["sonnet"]}`)
	warned("model_replaced", "haiku", "--model", "haiku")
	w.userHook("Stop", printing(`{"decision":"block","reason":"more"}`))
	warned("claude_warning", "overriding")
	w.userHook("SessionStart", "echo broken-hook >&2; exit 1")
	warned("hook_failed", "broken-hook")
}

func TestSessionEndHookGetsItsTime(t *testing.T) {
	w := newWorld(t)
	w.userHook("SessionEnd", "sleep 6; touch ended")
	w.perclst("start", "hi").ok()
	w.equal(w.exists("ended"), true)
}

func TestCoreDoctorNamesTheLoginThatIsUsed(t *testing.T) {
	w := newWorld(t)
	login := func(w *world) string {
		return w.perclst("doctor", "--jq", `.[]|select(.name=="login").detail`).ok().stdout
	}
	w.contains(login(w.with("ANTHROPIC_AUTH_TOKEN=dummy")), "ANTHROPIC_AUTH_TOKEN")
	w.write("~/.claude.json", `{"primaryApiKey":"dummy"}`)
	w.contains(login(w.subscriber()), "Claude subscription")
	w.write("~/.claude/settings.json", `{"env":{"ANTHROPIC_AUTH_TOKEN":"dummy"}}`)
	w.contains(login(w.subscriber()), "ANTHROPIC_AUTH_TOKEN")
}

func TestCoreDoctorTakesNothingFromAnUntrustedProject(t *testing.T) {
	w := newWorld(t).with("ANTHROPIC_API_KEY=")
	w.write(".claude/settings.json", `{"apiKeyHelper":"touch ran; echo dummy"}`)
	w.gitInit()
	w.perclst("doctor").fails(8, "auth_failed", "not logged in")
	w.equal(w.exists("ran"), false)
	w.perclst("trust").ok()
	w.contains(w.perclst("doctor").ok().stdout, "apiKeyHelper")
}

func TestCoreAgentIsPromisedNoWakeup(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", calls(
		call("ScheduleWakeup", "delaySeconds", 60, "reason", "poll", "prompt", "again"),
		call("CronCreate", "cron", "* * * * *", "prompt", "tick")))
	w.equal(w.perclst("start", "CUE", "--yes", "--jq", "[.tool_history[].is_error]").ok().line(), "[true,true]")
	w.lacks(w.lastRequest().Get("tools.#.name").Raw, claude.Schedulers...)
}
