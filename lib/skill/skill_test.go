package skill

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/fault"
)

// projectWith makes a project that has one skill, and a home that has none.
func projectWith(t *testing.T, document string) claude.SkillScope {
	t.Helper()
	for _, name := range []string{"HOME", "CLAUDE_CONFIG_DIR", "PERCLST_HOME"} {
		t.Setenv(name, t.TempDir())
	}
	dir := disk.Real(t.TempDir())
	folder := filepath.Join(dir, ".claude/skills/style")
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(document), 0o600); err != nil {
		t.Fatal(err)
	}
	return claude.SkillScope{Dir: dir}
}

const goRules = "---\npaths: **/*.go\n---\nUse tabs.\n"

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		patterns, file string
		want           bool
	}{
		{"*.go", "/p/a/b.go", true},
		{"*.go", "/p/B.GO", true},
		{"*.go", "/elsewhere/b.go", false},
		{"/b.go", "/p/a/b.go", false},
		{"src/**", "/p/src/a/b.ts", true},
		{"docs/", "/p/docs", false},
		{"docs/", "/p/a/docs/b.md", true},
		{"*.go !*_test.go", "/p/a_test.go", false},
		{"src !src/b.go", "/p/src/b.go", true},
	} {
		if got, why := match(strings.Fields(c.patterns), "/p", c.file); got != c.want {
			t.Errorf("%+v: got %t, %s", c, got, why)
		}
	}
}

func TestFindSaysWhatIsInjectedAndWhy(t *testing.T) {
	for document, want := range map[string]string{
		goRules: "matches **/*.go",
		"\uFEFF" + strings.ReplaceAll(goRules, "\n", "\r\n"): "matches **/*.go",
		goRules + "Avoid `println!`.":                        "matches **/*.go",
		goRules + "Fix $ARGUMENTS":                           "it is a task",
		goRules + "See !`git status`":                        "it is a task",
		"---\npaths: *.ts\n---\nx":                           "no match",
		"---\npaths: *.go\nauto-inject: no\n---\nx":          "auto-inject is false",
		"---\npaths: *.go\n---\n":                            "its body is empty",
		"---\npaths: [1\n---\nx":                             "unusable",
		"Use tabs.":                                          "it has no paths",
	} {
		scope := projectWith(t, document)
		found := Find(scope, filepath.Join(scope.Dir, "a/b.go"))
		injected := strings.HasPrefix(want, "matches")
		if len(found) != 1 || found[0].Inject != injected || !strings.HasPrefix(found[0].Reason, want) {
			t.Errorf("%q: got %+v, want %s", document, found, want)
		}
	}
}

func serve(t *testing.T, h Hook, event, tool, agent string) claude.HookOutput {
	t.Helper()
	const format = `{"hook_event_name":%q,"session_id":"s","agent_id":%q,"cwd":%q,` +
		`"tool_name":%q,"tool_input":{"file_path":"a.go"}}`
	in := strings.NewReader(fmt.Sprintf(format, event, agent, h.Dir, tool))
	var out bytes.Buffer
	if err := h.Serve(in, &out, &fault.Log{Out: io.Discard}); err != nil {
		t.Fatal(err)
	}
	var output claude.HookOutput
	if err := json.Unmarshal(out.Bytes(), &output); err != nil {
		t.Fatal(err)
	}
	return output
}

func TestEachAgentGetsTheRulesOnceUntilItsContextIsCompacted(t *testing.T) {
	h := Hook{SkillScope: projectWith(t, goRules)}
	for i, step := range []struct {
		event, agent string
		want         bool
	}{
		{"PreToolUse", "", true},
		{"PreToolUse", "", false},
		{"PreToolUse", "sub", true},
		{"PostCompact", "", false},
		{"PreToolUse", "sub", false},
		{"PreToolUse", "", true},
	} {
		got := serve(t, h, step.event, "Read", step.agent)
		if strings.Contains(got.Specific.Context, "Use tabs.") != step.want {
			t.Errorf("step %d, %+v: got %+v", i, step, got)
		}
	}
}

func TestWritesAreHeldUntilTheNextReply(t *testing.T) {
	scope := projectWith(t, goRules)
	for i, step := range []struct {
		reply string
		held  bool
	}{{"first", true}, {"first", true}, {"second", false}} {
		got := serve(t, Hook{SkillScope: scope, Reply: step.reply}, "PreToolUse", "Write", "")
		if got.Holds() != step.held {
			t.Errorf("step %d: got %+v", i, got)
		}
	}
}
