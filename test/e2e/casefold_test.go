package e2e

import (
	"os"
	"strings"
	"testing"
)

// The same name with a capital and a composed accent, and without either.
const storedName, typedName = "Caf\u00e9", "cafe\u0301"

// twoSpellings returns a project, and the world of a user who typed its name another way.
// That is the same folder if the disk folds names, and otherwise a project of its own.
func twoSpellings(t *testing.T) (stored, typed *world, folds bool) {
	w := newWorld(t)
	stored = w.in(storedName)
	stored.gitInit()
	folds = w.exists(typedName)
	if !folds && os.Getenv("FOLDING_DISK") != "" {
		t.Fatal("the disk does not fold names")
	}
	typed = w.in(typedName)
	return stored, typed.with("PWD=" + typed.dir), folds
}

func TestSpellingOfAProject(t *testing.T) {
	stored, typed, folds := twoSpellings(t)
	typed.perclst("start", "FIRST-TURN", "-n", "s").ok()
	stored.equal(typed.record("s").Get("project").Str == stored.dir, folds)
	stored.equal(stored.perclst("list", "--here", "--jq", "length").ok().line() == "1", folds)
	if !folds {
		stored.perclst("start", "hi", "-n", "s").ok()
		return
	}
	stored.perclst("start", "hi", "-n", "s").fails(4, "name_taken")
	stored.perclst("fork", "s", "again").ok()
	stored.contains(toJSON(stored.lastRequest()), "FIRST-TURN")
}

func TestSpellingInAStoredRecord(t *testing.T) {
	stored, typed, folds := twoSpellings(t)
	stored.perclst("start", "FIRST-TURN", "-n", "s").ok()
	id := stored.record("s").Get("id").Str
	file := "~/.perclst/sessions/" + id + ".json"
	stored.write(file, strings.ReplaceAll(stored.read(file), storedName, typedName))
	typed.equal(typed.perclst("list", "--here", "--jq", "length").ok().line(), "1")
	stored.equal(stored.perclst("list", "--here", "--jq", "length").ok().line() == "1", folds)
	if folds {
		stored.in("../other").perclst("start", "hi", "-n", "s").ok()
		stored.perclst("resume", "s", "again").ok()
		stored.contains(toJSON(stored.lastRequest()), "FIRST-TURN")
	}
}

func TestSpellingOfATrustedProject(t *testing.T) {
	stored, typed, folds := twoSpellings(t)
	stored.write(".claude/settings.json", `{"permissions":{"allow":["Bash"]}}`)
	typed.perclst("trust").ok()
	stored.equal(stored.perclst("start", "hi").exit == 0, folds)
}

func TestSpellingOfAFileWithASkill(t *testing.T) {
	stored, typed, folds := twoSpellings(t)
	stored.write(".claude/skills/go/SKILL.md", "---\npaths: ['"+storedName+"/*.go']\n---\nTHE-RULE")
	stored.model.On("CUE", calls(readCall(typed.write(typedName+"/a.go", "package a"))))
	stored.perclst("start", "CUE", "-y").ok()
	stored.equal(strings.Contains(toJSON(stored.lastRequest()), "THE-RULE"), folds)
}

func TestSpellingOfAPathForATool(t *testing.T) {
	stored, typed, folds := twoSpellings(t)
	source := typed.write("a.ts", "export function onlyFunction() {}")
	stored.model.On("CUE", calls(call("mcp__perclst__ts_test_strategist", "target_file_path", source)))
	stored.perclst("start", "CUE", "--allowed-tools", "mcp__perclst__ts_test_strategist").ok()
	want := "is outside the project"
	if folds {
		want = "onlyFunction"
	}
	stored.contains(toJSON(stored.lastRequest()), want)
}

func TestSpellingInAStoredPipelineRun(t *testing.T) {
	stored, _, folds := twoSpellings(t)
	stored.write("p.yaml", "tasks: [{type: script, command: echo ran >>trace}, {type: script, command: test -e ready}]")
	stored.perclst("run", "p.yaml").exits(1)
	stored.sh(`cd ~/.perclst/runs && for last in *.last; do mv "$last" another.last; done &&
		for file in */*.json; do sed 's/` + storedName + `/` + typedName +
		`/g' "$file" >new && mv new "$file"; done`).ok()
	stored.write("ready", "")
	stored.perclst("run", "p.yaml").ok()
	stored.equal(stored.read("trace") == "ran\n", folds)
}

func TestSpellingThatATurnChangedIsRewound(t *testing.T) {
	w := newWorld(t)
	w.write("button.ts", "export const button = 1\n")
	w.gitInit()
	w.model.On("CUE", bash("git mv button.ts Button.ts"))
	w.perclst("start", "CUE", "-y", "-n", "s").ok()
	w.equal(w.sh("ls").line(), "Button.ts")
	w.perclst("rewind", "s", "1", "--files").ok()
	w.equal(w.sh("ls").line(), "button.ts")
	w.equal(w.read("button.ts"), "export const button = 1\n")
}
