package e2e

import (
	"slices"
	"strings"
	"testing"
)

// plantSkill writes a skill that claude lists, and beside it one that perclst injects.
func (w *world) plantSkill(dir, name string) {
	w.skill(dir, "listed-"+name, "", "body")
	w.skill(dir, "injected-"+name, "paths: '*.go'", "body")
}

func namesAfter(marker string, names []string) []string {
	var found []string
	for _, name := range names {
		if strings.Contains(name, marker) {
			found = append(found, strings.Replace(name, marker, "", 1))
		}
	}
	slices.Sort(found)
	return found
}

func (w *world) injectedSkills(args ...string) []string {
	w.Helper()
	w.model.On("CUE", calls(readCall(w.write("a.go", "package a"))))
	shown := w.perclst(append([]string{"start", "CUE"}, args...)...).ok().stdout
	names := strings.Fields(shown)
	return namesAfter("injected-", names)
}

// hasSkills checks that claude lists, and perclst injects, just the wanted skills.
func (w *world) hasSkills(want string, flags ...string) {
	w.Helper()
	args := append([]string{"-p", "hi", "--output-format=stream-json", "--verbose"}, flags...)
	listing := w.feed("", claudeDir+"/claude", args...)
	var names []string
	for _, name := range listing.ok().events().Get(`#(subtype=="init").skills`).Array() {
		names = append(names, name.Str)
	}
	w.equal(strings.Join(namesAfter("listed-", names), " "), want)
	w.equal(strings.Join(w.injectedSkills(append([]string{"--"}, flags...)...), " "), want)
}

func TestSkillRootsAreClaudes(t *testing.T) {
	w := newWorld(t)
	w.plantSkill("~/.claude", "user")
	w.plantSkill(".claude", "main")
	w.plantSkill("sub/.claude", "sub")
	w.write(".gitignore", ".claude")
	w.gitInit()
	w.sh("git worktree add -q ~/linked").ok()
	w.in("sub").hasSkills("main sub user")
	w.in("~/linked/sub").hasSkills("main user")

	w.write(".claude/settings.local.json", `{"skillOverrides":{"listed-user":"off","injected-user":"off"}}`)
	w.plantSkill("~/linked/.claude", "own")
	w.in("~/linked").hasSkills("own")
}

func TestSkillSwitchesAreClaudes(t *testing.T) {
	w := newWorld(t)
	w.plantSkill("~/.claude", "user")
	w.plantSkill(".claude", "main")
	w.plantSkill("~/given", "a")
	w.hasSkills("given:a", "--restricted", "--plugin-dir", w.path("~/given"))
	w.with("CLAUDE_CODE_RESTRICTED=1").hasSkills("")
	w.with("CLAUDE_CODE_SAFE_MODE=true").hasSkills("")
	w.write("~/.claude/settings.json", `{"env":{"CLAUDE_CODE_SAFE_MODE":"1"}}`)
	w.hasSkills("")
}

func TestSkillsOfEnabledPluginsAreInjected(t *testing.T) {
	w := newWorld(t)
	var entries []string
	for _, name := range []string{"mine", "theirs", "off"} {
		w.plantSkill("~/market/"+name, "a")
		w.write("~/market/"+name+"/.claude-plugin/plugin.json", `{"name":"`+name+`","skills":"./more/skills"}`)
		entries = append(entries, `{"name":"`+name+`","source":"./`+name+`"}`)
	}
	w.plantSkill("~/market/mine/more", "b")
	w.plantSkill("~/market", "c")
	w.plantSkill("~/market", "unlisted")
	entries = append(entries,
		`{"name":"part","source":"./","strict":false,"skills":["./skills/listed-c","./skills/injected-c"]}`)
	w.write("~/market/.claude-plugin/marketplace.json",
		`{"name":"m","owner":{"name":"o"},"plugins":[`+strings.Join(entries, ",")+`]}`)
	w.sh(`set -e; claude plugin marketplace add ~/market; claude plugin install mine@m; claude plugin install part@m
		claude plugin install theirs@m --scope project; claude plugin install off@m; claude plugin disable off@m`).ok()
	w.write("~/.claude.json", `{"projects":{"`+w.dir+`":{"hasTrustDialogAccepted":true}}}`)
	w.hasSkills("mine:a mine:b part:c theirs:a")

	w.plantSkill(".claude", "main")
	w.equal(w.injectedSkills("--no-project-settings"), []string{"main", "mine:a", "mine:b", "part:c"})
}
