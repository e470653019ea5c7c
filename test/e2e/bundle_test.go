package e2e

import (
	"strings"
	"testing"
)

func TestCoreSessionsMoveBetweenMachines(t *testing.T) {
	w := newWorld(t)
	there := anotherWorld(t)
	w.busySession()
	w.write("~/.perclst/procedures/mine.md", "only on the first machine")
	w.perclst("resume", "s", "TURN-TWO", "-p", "mine", "--allowed-tools", "Bash", "--disallowed-tools", "WebFetch").ok()
	send := func(from, to *world, args ...string) outcome {
		return to.feed(from.perclst("export", "s").ok().stdout, "perclst",
			append([]string{"import", "-", "--jq", ".outcome"}, args...)...)
	}
	w.equal(send(w, there, "--cwd", ".").ok().line(), "imported")
	w.equal(send(w, there).ok().line(), "unchanged")
	w.equal(there.record("s").Get("[working_dir,labels,disallowed_tools,allowed_tools]").Raw,
		`["`+there.dir+`",["team"],["WebFetch"]]`)
	w.equal(there.perclst("analyze", "s", "--jq", ".subagents.api_calls").ok().line(), "2")

	there.write("~/.perclst/procedures/mine.md", "---\nallowed_tools: Bash\n---\nsame name, other rights")
	there.model.On("ABROAD", bash("touch x"))
	there.perclst("resume", "s", "ABROAD").fails(5, "permission_required")
	there.contains(there.lastRequest().Conversation(), "ANSWER-ONE", "ANSWER-TWO")

	w.equal(send(w, there).ok().line(), "unchanged") // an older one
	send(there, there).ok()
	there.sh(`[ "$(find ~/.perclst/transcripts -name '*.jsonl' -links +1)" = "" ]`).ok()
	w.equal(send(there, w).ok().line(), "updated")
	w.equal(w.record("s").Get("[working_dir,allowed_tools]").Raw, `["`+w.dir+`",["Bash"]]`)
	w.contains(w.ask("s", "TURN-PLAIN at home").Conversation(), "ABROAD")

	there.sh("rm ~/.perclst/procedures/mine.md").ok()
	there.model.On("AWAY", say("fine"))
	there.ask("s", "AWAY")
	send(there, w).fails(4, "conflict", "differently")
	w.lacks(w.perclst("show", "s").ok().stdout, "AWAY")
}

func TestExportRedactsSideFilesToo(t *testing.T) {
	w := newWorld(t)
	secret := "ghp_" + strings.Repeat("Zx9", 12)
	w.model.On("PARENT", subagent("CHILD "+secret, false), bash("seq 30000; cat key"))
	w.write("key", secret)
	w.perclst("start", "PARENT", "-n", "s", "--yes").ok()
	w.contains(w.sh("perclst export s | tar t").ok().stdout, "subagents/agent-", "tool-results/")
	w.perclst("export", "s", "--redact", "-o", "s.tar").ok()
	w.lacks(w.read("s.tar"), "Zx9Zx9")

	there := anotherWorld(t)
	there.perclst("start", "hi", "-n", "s").ok()
	got := there.perclst("import", w.path("s.tar"), "--cwd", ".", "-f", "json").ok()
	there.contains(got.stderr, "name_taken")
	there.contains(there.ask(got.json().Get("session_id").Str, "go on").Raw, "[REDACTED]")
	w.contains(w.terminal("perclst export s").exits(2), "redirect")
}
