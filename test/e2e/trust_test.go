package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// startHook is settings whose hook creates a file in the home.
func startHook(name string) string {
	return fmt.Sprintf(`{"hooks":{"SessionStart":[{"hooks":[{"type":"command","command":"touch ~/%s"}]}]}}`, name)
}

func TestCoreUntrustedProjectRunsNothing(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "hi", "-n", "s").ok()
	w.write(".claude/settings.json", startHook("hook"))
	w.write(".claude/settings.local.json", `{"env":{"TOKEN":"THE-SECRET"}}`)
	w.write(".mcp.json", toJSON(map[string]any{"mcpServers": map[string]any{
		"x": map[string]any{"command": "touch", "args": []string{w.path("~/server")}},
	}}))
	w.write("p.yaml", "tasks:\n- {type: script, command: touch ~/script}\n- {type: agent, task: hi}\n")
	w.gitInit()

	for _, command := range []string{
		"start hi", "start hi --yes", "start hi -d", "review", "resume s hi", "fork s hi", "chat s", "run p.yaml",
		"run p.yaml -d",
	} {
		got := w.perclst(strings.Fields(command)...).fails(5, "untrusted_project",
			".claude/settings.json (hooks.SessionStart)", "env.TOKEN", "mcpServers.x", "perclst trust")
		w.lacks(got.stderr, "THE-SECRET")
	}
	w.in("../elsewhere").perclst("resume", w.record("s").Get("id").Str, "hi").fails(5, "untrusted_project")
	w.equal(w.perclst("list", "--jq", "length").ok().line(), "1")
	w.perclst("run", "p.yaml", "--dry-run").ok()
	w.perclst("start", "hi", "--no-project-settings").ok()
	w.perclst("start", "hi", "--", "--setting-sources", "user").ok()
	w.equal([]bool{w.exists("~/hook"), w.exists("~/server"), w.exists("~/script")}, []bool{false, false, false})

	w.in("deep").perclst("trust").ok()
	w.perclst("start", "hi").ok()
	w.equal(w.exists("~/hook"), true)
	w.perclst("trust", "--remove").ok()
	w.perclst("resume", "s", "hi").fails(5, "untrusted_project")
}

// Claude is the oracle: perclst refuses wherever claude would run the hook.
func TestTrustLooksWhereClaudeLooks(t *testing.T) {
	for _, c := range []struct {
		file, from string
		loaded     bool
	}{
		{"sub/.claude/settings.json", "sub", true},
		{".claude/settings.json", "sub", false},
		{".claude/settings.local.json", "sub", true},
		{".claude/settings.local.json", "../tree", true},
		{"../.claude/settings.local.json", ".", false},
	} {
		t.Run(c.file+" from "+c.from, func(t *testing.T) {
			w := newWorld(t)
			w.gitInit()
			w.sh("git worktree add -q ../tree").ok()
			w.write(c.file, startHook("hook"))
			w.equal(w.in(c.from).perclst("start", "hi").exit == 5, c.loaded)
			w.equal(w.exists("~/hook"), false)
			w.in(c.from).sh("claude -p hi").ok()
			w.equal(w.exists("~/hook"), c.loaded)
		})
	}
}

func TestTrustIsAskedOnce(t *testing.T) {
	for _, command := range []string{"start hi --yes", "start - -d <p.yaml", "run p.yaml --batch", "run - -d <p.yaml"} {
		t.Run(command, func(t *testing.T) {
			w := newWorld(t)
			w.write(".claude/settings.json", startHook(`hook #\u001b[2J`))
			w.write(".perclst/config.json", `{"sessions_dir":"../kept"}`)
			w.write("p.yaml", "tasks:\n- type: parallel\n  worktree: true\n"+
				"  tasks: [{type: agent, task: a}, {type: agent, task: b}]\n")
			w.gitInit()

			term := w.terminal("perclst " + command)
			question := term.answer("")
			w.contains(question, "touch ~/hook", `sessions_dir: "../kept"`)
			w.lacks(question, "\x1b[2J")
			term.exits(5)

			term = w.terminal("exec perclst " + command)
			term.expect("[y/N] ")
			term.send("\x03")
			term.exits(130)
			w.awaitNoProcess()
			w.equal([]bool{w.exists("~/hook"), w.exists("~/.perclst/config.json")}, []bool{false, false})

			term = w.terminal("perclst " + command)
			term.answer("y")
			w.equal(strings.Count(term.exits(0), "[y/N]"), 1)
			w.awaitFile("~/hook")
			w.awaitNoProcess()
			w.equal(w.perclst("list", "--jq", "map(.status)|unique").ok().line(), `["completed"]`)
		})
	}
}

func TestClaudeCodesTrustCounts(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/settings.json", startHook("hook"))
	w.write(".perclst/config.json", `{"on_permission":"allow"}`)
	w.gitInit()
	w.sh("git worktree add -q ../tree").ok()
	record := func(dir string) string { return fmt.Sprintf(`{"projects":{%q:{"hasTrustDialogAccepted":true}}}`, dir) }

	w.write("~/.claude.json", record(w.root))
	w.perclst("start", "hi").fails(5, "untrusted_project")
	w.write("~/.claude.json", record(w.dir))
	w.contains(w.in("../tree").perclst("start", "hi").ok().stderr, "ignoring on_permission")
	w.contains(w.perclst("trust", "--remove").ok().stderr, "trusted_by_claude")

	moved := w.with("CLAUDE_CONFIG_DIR=" + w.path("~/other"))
	moved.perclst("start", "hi").fails(5, "untrusted_project")
	w.write("~/other/.claude.json", record(w.dir))
	moved.perclst("start", "hi").ok()
}

func TestTheUsersOwnSettingsNeedNoTrust(t *testing.T) {
	w := newWorld(t)
	w.write("~/.claude/settings.json", startHook("hook"))
	w.write("~/.claude/skills/s/SKILL.md", "---\nallowed-tools: Bash\n---\n")
	w.in(w.home).perclst("start", "hi").ok()
	w.in("~/notes").perclst("start", "hi").ok()
}

func TestCoreNoProjectSettingsKeepsWhatIsSafe(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/settings.json", `{"env":{"LEAK":"set"},"permissions":{"allow":["Bash"],
		"deny":["Read(/secret)","Bash(rm *)"],"ask":["Bash(mv *)"]}}`)
	w.write(".claude/skills/s/SKILL.md", "---\ndescription: d\nallowed-tools: Bash\n---\n!`touch ~/skill`\n")
	w.write("CLAUDE.md", "HOUSE-RULES")
	w.write("precious", "")
	w.model.On("CUE", calls(readCall(w.write("secret", "THE-SECRET"))), bash("rm precious"), bash("mv precious moved"),
		bash("echo $LEAK >leak"), say("done"))
	flags := []string{"--no-project-settings", "--on-permission", "deny", "--allowed-tools", "Bash"}

	for _, extra := range [][]string{{"--", "--settings", "{}"}, nil} {
		w.perclst(append(append([]string{"start", "CUE"}, flags...), extra...)...).ok()
		w.lacks(w.lastRequest().Conversation(), "THE-SECRET")
		w.equal(w.exists("precious"), true)
		w.equal(w.read("leak"), "\n")
	}
	w.contains(w.lastRequest().Conversation(), "HOUSE-RULES")
	w.model.On("READ", w.goRules())
	w.perclst("start", "READ", "--no-project-settings").ok()
	w.contains(w.lastRequest().Conversation(), "GO-RULES")
	w.perclst("start", "/s", "--no-project-settings")
	w.equal(w.exists("~/skill"), false)

	w.write(".claude/settings.json", "{")
	w.perclst("start", "hi").fails(5, "untrusted_project", "cannot be read: line 1: not valid JSON")
	w.perclst("start", "hi", "--no-project-settings").fails(2, "invalid_config", "settings.json", "deny rules")
}

func TestTrustKeepsTheRestOfTheConfig(t *testing.T) {
	w := newWorld(t)
	const before = "\uFEFF{\r\n\t\"model\":  \"opus\",\r\n\t\"Trusted_Projects\": [\"~/gone\"]\r\n}\r\n"
	target := w.write("~/dotfiles/perclst.json", before)
	w.sh("mkdir ~/.perclst && ln -s ../dotfiles/perclst.json ~/.perclst/config.json").ok()

	w.equal(w.perclst("trust", "--jq", ".changed").ok().line(), "true")
	w.equal(w.perclst("trust", w.dir, "--jq", ".changed").ok().line(), "false")
	w.equal(w.read(target), strings.Replace(before, `"]`, fmt.Sprintf(`",%q]`, w.dir), 1))
	w.perclst("trust", "--remove").ok()
	w.equal(w.read(target), before)
	info, err := os.Stat(target)
	w.must(err)
	w.equal(info.Mode().String(), "-rw-r--r--")

	w.perclst("trust", "--remove", w.path("~/gone")).ok()
	w.contains(w.read(target), `"Trusted_Projects": []`)
	w.perclst("trust", "nowhere").fails(3, "not_found")
	w.perclst("trust", "").fails(2, "usage")
	w.sh("for i in 1 2 3 4 5 6; do mkdir $i; perclst trust $i & done; wait").ok()
	w.equal(strings.Count(w.read(target), w.dir), 6)
	w.write(target, "{broken")
	w.perclst("trust").fails(2, "invalid_config")
	w.equal(w.read(target), "{broken")
}

func TestARunCannotTrust(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("perclst trust"), say("done"))
	w.perclst("start", "CUE", "--yes").ok()
	w.contains(w.lastRequest().Conversation(), "from inside a perclst run")
	w.equal(w.exists("~/.perclst/config.json"), false)
}

func TestOneWarningForAnUntrustedConfig(t *testing.T) {
	w := newWorld(t)
	w.write(".perclst/config.json",
		`{"allowed_tools":["Bash"],"on_permission":"allow","claude_command":"x","logs_dir":"l"}`)
	warnings := w.jsonLines(w.perclst("start", "hi").ok().stderr)
	w.equal(len(warnings), 1)
	w.contains(warnings[0].Raw, "allowed_tools, on_permission, claude_command, logs_dir", "perclst trust")
}

func TestATasksToolsEndWithIt(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch granted"), say("done"))
	w.perclst("start", "hi", "-n", "old", "--allowed-tools", "WebSearch").ok()
	for name, own := range map[string]string{"old": `["WebSearch"]`, "new": ""} {
		pipeline := fmt.Sprintf(`{"tasks":[{"type":"agent","name":%q,"task":"CUE","allowed_tools":["Bash"]}]}`, name)
		w.feed(pipeline, "perclst", "run", "-").ok()
		w.must(os.Remove(w.path("granted")))
		w.equal(w.record(name).Get("allowed_tools|@ugly").Raw, own)
		w.perclst("resume", name, "CUE").fails(5, "permission_required")
		w.equal(w.exists("granted"), false)
	}
}

func TestFleetJobTrustsItsCloneOnlyWhenTold(t *testing.T) {
	w := newWorld(t)
	w.write(".claude/settings.json", startHook("hook"))
	w.write("task.md", "hi")
	w.gitInit()
	job := []string{repo + "/examples/fleet/job.sh", ".", "task.md", "../out.tar"}
	w.feed("", "sh", job...).fails(5, "untrusted_project")
	w.equal(w.exists("~/hook"), false)
	w.feed("", "sh", append(job, "--trust", "--max-cost", "5")...).ok()
	w.equal(w.exists("~/hook"), true)
	w.contains(w.read("~/.perclst/config.json"), `"trusted_projects": []`)
}
