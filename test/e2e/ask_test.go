package e2e

import (
	"testing"

	"perclst/lib/claude"
)

func TestCoreAnAskOutranksAllowRules(t *testing.T) {
	w := newWorld(t)
	asked := func(step string, rule string) {
		t.Helper()
		got := w.perclst("start", step, "--allowed-tools", rule).fails(5, "permission_required")
		w.lacks(got.failure().Get("hint").Str, "--allowed-tools")
		w.equal(w.exists("pushed"), false)
	}
	w.model.On("SIMPLE", bash("touch pushed"))
	w.model.On("COMPOUND", bash("ls * && touch pushed"))
	w.model.On("FILE", calls(writeCall(w.path("pushed"), "")))
	for _, settings := range []func(){
		func() { w.write("~/.claude/settings.json", `{"permissions":{"ask":["Bash(touch:*)","Edit(pushed)"]}}`) },
		func() {
			w.userHook("PreToolUse",
				printing(`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"ask"}}`))
		},
	} {
		settings()
		asked("SIMPLE", "Bash(touch pushed)")
		asked("COMPOUND", "Bash(ls %2A && touch pushed)")
		asked("FILE", claude.FileRule(true, w.path("pushed")))
	}
	w.perclst("start", "SIMPLE", "--yes").ok()
	w.equal(w.exists("pushed"), true)
}

func TestCoreYesLeavesToAPersonWhatNeedsOne(t *testing.T) {
	w := newWorld(t)
	w.write("~/kept", "")
	w.model.On("WIPE", bash("rm -rf "+w.home))
	w.perclst("start", "WIPE", "--yes").fails(5, "permission_required", "only a person")
	w.equal(w.exists("~/kept"), true)

	w.model.On("ESCAPE", calls(call("Bash", "command", "touch ~/escaped", "dangerouslyDisableSandbox", true)))
	w.model.On("BOTH", calls(call("Bash", "command", "npm -v; touch ~/escaped", "dangerouslyDisableSandbox", true)))
	w.write("~/.claude/settings.json", `{"sandbox":{"enabled":true}}`)
	w.perclst("start", "ESCAPE", "--yes").fails(5, "permission_required", "only a person")
	w.perclst("start", "BOTH", "--yes").fails(5, "permission_required", "only a person")
	w.equal(w.exists("~/escaped"), false)

	term := w.terminal("perclst start ESCAPE --yes")
	w.contains(term.answer("y"), "outside the sandbox")
	term.exits(0)
	w.equal(w.exists("~/escaped"), true)
}
