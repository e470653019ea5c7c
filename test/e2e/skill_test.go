package e2e

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"perclst/test/model"
)

func (w *world) skill(dir, name, header, body string) {
	w.write(dir+"/skills/"+name+"/SKILL.md", "---\ndescription: about "+name+"\n"+header+"\n---\n"+body+"\n")
}

func (w *world) goRules() model.Step {
	w.skill(".claude", "go-rules", "paths: **/*.go", "GO-RULES")
	return calls(readCall(w.write("src/a.go", "package a")))
}

func (w *world) timesSeen(text string) int {
	return strings.Count(w.lastRequest().Conversation(), text)
}

func TestCoreSkillIsInjectedOnceAndAgainAfterCompaction(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", w.goRules(), calls(readCall(w.write("src/b.go", "package b"))))
	w.write("~/.claude/settings.json", `{"disableAllHooks":true}`)
	w.contains(w.perclst("start", "CUE", "-n", "s").ok().stdout, "skill go-rules injected")
	w.equal(w.timesSeen("GO-RULES"), 1)
	w.perclst("resume", "s", "CUE").ok()
	w.equal(w.timesSeen("GO-RULES"), 1)
	w.perclst("resume", "s", "/compact").ok()
	w.contains(w.perclst("resume", "s", "CUE").ok().stdout, "skill go-rules injected")
	w.equal(w.timesSeen("GO-RULES"), 1)
	w.equal(w.read("~/.claude/settings.json"), `{"disableAllHooks":true}`)

	w.perclst("start", "CUE", "--no-skills").ok()
	w.equal(w.timesSeen("GO-RULES"), 0)
}

func TestEachAgentGetsTheSkill(t *testing.T) {
	w := newWorld(t)
	w.model.On("PARENT", w.goRules(), subagent("CHILD", false))
	w.model.On("CHILD", w.goRules())
	events := w.feed(`{"prompt":"PARENT"}`, "perclst-spawn").ok().events()
	w.equal(events.Get(`#(type=="skill")#.name`).Raw, `["go-rules","go-rules"]`)
	w.equal(events.Get(`#(type=="skill")#.parent_tool_use_id|#`).Raw, "1")
}

func TestCoreLongSkillsArriveWhole(t *testing.T) {
	t.Parallel()
	for _, lines := range []int{1000, 3500} {
		t.Run(fmt.Sprint(lines, " lines"), func(t *testing.T) {
			w := newWorld(t)
			var rules []string
			for i := range lines {
				rules = append(rules, fmt.Sprintf("rule %04d: 規則😀 must be followed", i))
			}
			w.model.On("CUE", slices.Repeat([]model.Step{w.goRules()}, lines/1000)...)
			w.skill(".claude", "go-rules", "paths: src", strings.Join(rules, "\n"))
			w.equal(w.perclst("start", "CUE", "--jq", ".tool_history[0].held == true").ok().line(),
				strconv.FormatBool(lines > 1000))
			w.contains(w.lastRequest().Conversation(), rules...)
		})
	}
}

func TestCoreWritesWaitForTheirRules(t *testing.T) {
	w := newWorld(t)
	read := w.goRules()
	blind := calls(writeCall(w.path("x.go"), "blind"), writeCall(w.path("y.go"), "blind"),
		writeCall(w.path("z.txt"), "free"))
	w.model.On("WRITES", blind, calls(writeCall(w.path("x.go"), "informed")))
	got := w.perclst("start", "WRITES", "--allowed-tools", "Write", "-f", "json").ok().json()
	w.equal(got.Get("permission_denials").Raw, "[]")
	w.equal([]any{w.read("x.go"), w.exists("y.go"), w.read("z.txt"),
		strings.Count(got.Get("tool_history").Raw, "GO-RULES")}, []any{"informed", false, "free", 1})
	w.contains(w.lastRequest().Conversation(), "GO-RULES")

	w.model.On("MIXED", calls(read.Calls[0], writeCall(w.path("y.go"), "blind")))
	w.perclst("start", "MIXED", "--yes").ok()
	w.equal(w.exists("y.go"), false)

	w.model.On("UNASKED", read, calls(writeCall(w.path("y.go"), "x")))
	w.perclst("start", "UNASKED").fails(5, "permission_required") // an injection grants nothing
}

func TestOnlyRulesAreInjected(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.model.On("CUE", w.goRules())
	skipped := map[string][2]string{
		"manual": {"disable-model-invocation: true", "x"}, "opted-out": {"auto-inject: false", "x"},
		"forked":     {"context: fork", "x"},
		"takes-args": {"", "fix $ARGUMENTS"}, "runs": {"", "see !`date`"}, "off": {"", "x"}, "twice": {"", "x"},
		"broken": {"x: [1", "x"},
	}
	for name, parts := range skipped {
		w.skill(".claude", name, "paths: src/**\n"+parts[0], "SKIPPED "+parts[1])
	}
	w.skill("..//.claude", "above-the-repository", "paths: src", "SKIPPED")
	w.skill("~/.claude", "twice", "paths: src", "USER-WINS")
	w.skill("src/.claude", "nested", `paths: "*.go"`, "NESTED uses `println!` in ${CLAUDE_SKILL_DIR}")
	w.write(".claude/settings.local.json", `{"skillOverrides":{"off":"off"}}`)
	w.contains(w.perclst("start", "CUE").ok().stderr, "bad_skill")
	w.contains(w.lastRequest().Conversation(), "USER-WINS",
		"NESTED uses `println!` in "+w.path("src/.claude/skills/nested"))
	w.equal(w.timesSeen("SKIPPED"), 0)
	w.contains(w.perclst("skills", "src/a.go").ok().stdout, "go-rules\tproject\tyes\tmatches **/*.go",
		"manual\tproject\tno\tdisable-model",
		"twice\tproject\tno\thidden by", "off\tproject\tno\tswitched off", "runs\tproject\tno\tit is a task")
	w.write(".gitignore", "src\n")
	w.lacks(w.perclst("skills", "src/a.go").ok().stdout, "nested")
}

// Claude Code lists a skill once a matching file is read, which makes it the oracle for our matching.
func TestCoreMatchingAgreesWithClaude(t *testing.T) {
	w := newWorld(t)
	headers := []string{
		"*.go", "p", "p/", "src", "src/*", "src/**", "p/**", "SRC/**/*.GO", "src/*.go", "/a.go", "/src",
		"./src/**/*.go", "a.go/", "?.go", "**/p/*.go",
		`"*.{ts,go}"`, `"*.ts"`, "docs/**, src/p/a.go", `["**/*.go", "!**/a.go"]`, `["src", "!src/p"]`,
		"\n  - docs\n  - \"**/[ab].go\"", "src/p/a.go/**",
	}
	for i, header := range headers {
		w.skill(".claude", fmt.Sprintf("s%02d", i), "paths: "+header, "body")
	}
	w.model.On("CUE", calls(readCall(w.write("src/p/a.go", "package p"))))
	w.perclst("start", "CUE", "--no-skills").ok()
	for i, ours := range w.perclst("skills", "src/p/a.go", "-f", "json").ok().json().Array() {
		if listed := w.timesSeen(fmt.Sprintf("about s%02d", i)) > 0; listed != ours.Get("inject").Bool() {
			t.Errorf("paths: %s: claude lists it: %t; we say: %s", headers[i], listed, ours.Get("reason"))
		}
	}
}

func TestHookWorksFromTheUsersOwnSettings(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", w.goRules())
	w.write(".claude/settings.json", `{"hooks":{"PreToolUse":[{"matcher":"Read|Write|Edit",`+
		`"hooks":[{"type":"command","command":"perclst-hook"}]}]}}`)
	w.sh("claude -p CUE").ok()
	w.equal(w.timesSeen("GO-RULES"), 1)

	w.feed("not json", "perclst-hook").fails(1, "invalid_input")
	w.feed("{}", "perclst-hook", "--nope").fails(1, "usage")
	w.equal(w.feed(`{"hook_event_name":"Stop"}`, "perclst-hook").ok().line(), "{}")
}
