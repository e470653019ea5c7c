package shortcut

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/run"
	"perclst/lib/spawn"
)

// project is a repository with one empty commit, entered at its root.
type project struct {
	*testing.T
	env run.Env
	log strings.Builder
}

func newProject(t *testing.T) *project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PERCLST_HOME", t.TempDir())
	t.Chdir(t.TempDir())
	p := &project{T: t}
	p.git("init", "-q")
	p.commit()
	env, err := run.OpenEnv(&fault.Log{Out: &p.log})
	p.must(err)
	p.env = env
	return p
}

func (p *project) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *project) git(args ...string) {
	_, err := git.Repo{Dir: "."}.Run(args...)
	p.must(err)
}

func (p *project) commit() {
	p.git("add", "-A")
	p.git("-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit", "--allow-empty", "-m", "a commit")
}

func (p *project) write(path, content string) {
	p.must(os.MkdirAll(filepath.Dir(path), 0o700))
	p.must(os.WriteFile(path, []byte(content), 0o600))
}

func named(name string) Shortcut {
	return All[slices.IndexFunc(All, func(s Shortcut) bool { return s.Name == name })]
}

func (p *project) plan(name string, args ...string) *Plan {
	p.Helper()
	plan, err := named(name).Plan(p.env, args, run.Options{})
	p.must(err)
	return plan
}

func TestPlanAddsTheJobToTheUsersOptions(t *testing.T) {
	p := newProject(t)
	plan, err := named("survey").Plan(p.env, []string{"a", "b"}, run.Options{
		Request: spawn.Request{Prompt: "Be brief.", AllowedTools: []string{"WebSearch"}},
		Labels:  []string{"mine"},
	})
	p.must(err)
	o := plan.Options
	if o.Prompt != "Survey the code for: a b\n\nBe brief." || o.Procedure != "survey" {
		t.Errorf("the prompt is %q, with the procedure %q", o.Prompt, o.Procedure)
	}
	if !slices.Equal(o.Labels, []string{"survey", "mine"}) || !slices.Equal(o.DisallowedTools, claude.EditingTools) {
		t.Errorf("the labels are %q, and the denials %q", o.Labels, o.DisallowedTools)
	}
	if len(o.Granted) == 0 {
		t.Error("the user's list took away the procedure's tools")
	}
}

func TestInspectShowsWhatALaterCommitRemoves(t *testing.T) {
	p := newProject(t)
	p.write("key", "THE-SECRET\n")
	p.write("image", "\x00")
	p.commit()
	p.must(os.Remove("key"))
	p.commit()
	zeros := strings.Repeat("0", 40)
	for _, refs := range [][]string{{"HEAD~2", "HEAD"}, {zeros, "HEAD"}, {"HEAD", "HEAD~1"}} {
		if data := p.plan("inspect", refs...).Options.Data; !strings.Contains(data, "+THE-SECRET") {
			t.Errorf("%q shows %s", refs, data)
		}
	}
	if !strings.Contains(p.log.String(), "not_inspected") {
		t.Error("no warning names the binary file")
	}
	if p.plan("inspect", "HEAD", "HEAD") != nil || p.plan("inspect", "HEAD", zeros) != nil {
		t.Error("a push that adds nothing has a plan")
	}

	p.write("large", strings.Repeat("x\n", maxInspected/2))
	p.commit()
	for _, from := range []string{"HEAD~1", "nonesuch", "--all"} {
		_, err := named("inspect").Plan(p.env, []string{from, "HEAD"}, run.Options{})
		if !fault.Is(err, fault.InvalidInput) {
			t.Errorf("from %s: got %v", from, err)
		}
	}
}

func TestOnlyWarningsPassInspection(t *testing.T) {
	for answer, want := range map[string]fault.Code{
		`{"findings":[]}`:                        "",
		`{"findings":[{"severity":"warning"}]}`:  "",
		`{"findings":[{"severity":"critical"}]}`: fault.CheckFailed,
		`{"findings":[{}]}`:                      fault.CheckFailed,
		`{}`:                                     fault.AgentFailed,
		``:                                       fault.AgentFailed,
	} {
		var got fault.Code
		if err := judgeFindings(&event.Result{StructuredOutput: json.RawMessage(answer)}); err != nil {
			got = fault.AsError(err).Code
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", answer, got, want)
		}
	}
}

func TestForgeNeedsAValidPipelineAndReplacesNone(t *testing.T) {
	p := newProject(t)
	p.write("docs/plan.md", "THE PLAN")
	p.env.Dir = filepath.Join(p.env.Dir, "docs")
	plan := p.plan("forge", "docs/plan.md")
	if plan.Env.Dir != p.env.Config.Checkout || !strings.Contains(plan.Options.Data, "THE PLAN") {
		t.Errorf("it runs in %s with %q", plan.Env.Dir, plan.Options.Data)
	}
	if err := plan.Options.Judge(nil); !fault.Is(err, fault.AgentFailed) {
		t.Errorf("without a pipeline: %v", err)
	}
	p.write("pipelines/plan.json", `{"tasks":[{"type":"script","command":"true"}]}`)
	p.must(plan.Options.Judge(nil))
	if _, err := named("forge").Plan(p.env, []string{"docs/plan.md"}, run.Options{}); !fault.Is(err, fault.Conflict) {
		t.Errorf("with a pipeline already there: %v", err)
	}
}

func TestCurateRemovesOnlyEmptiedDrafts(t *testing.T) {
	p := newProject(t)
	p.write("knowledge/draft/.keep", "")
	if p.plan("curate") != nil {
		t.Error("there is a plan with no drafts")
	}
	p.write("knowledge/draft/filed.md", "a note")
	p.write("knowledge/draft/left.md", "a note")
	plan := p.plan("curate")
	p.write("knowledge/draft/filed.md", "\r\n")
	p.must(plan.Options.Judge(nil))
	for name, want := range map[string]bool{".keep": true, "filed.md": false, "left.md": true} {
		if got := disk.Exists("knowledge/draft/" + name); got != want {
			t.Errorf("%s exists: %t", name, got)
		}
	}
	if !strings.Contains(p.log.String(), "left.md is still a draft") {
		t.Errorf("the log is %s", &p.log)
	}
}
