package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"perclst/test/model"
)

var refusalByRule = regexp.MustCompile(`denied|blocked by permission|No such tool`)

// ruleTrial is a rule, and a call that it should cover.
type ruleTrial struct {
	rule string
	call model.Call
}

// try makes the calls in one run, and returns for each the error that it met, or "".
func (w *world) try(list string, trials []ruleTrial, request map[string]any) []string {
	w.Helper()
	var rules []string
	var all []model.Call
	for _, trial := range trials {
		all = append(all, trial.call)
		rules = append(rules, trial.rule)
	}
	w.model.On("TRIAL", calls(all...))
	request["prompt"], request[list] = "TRIAL", rules
	events := w.feed(toJSON(request), "perclst-spawn").ok().events()
	var failures []string
	for _, id := range events.Get(`#(type=="tool_use")#.tool_use_id`).Array() {
		result := events.Get(fmt.Sprintf(`#(type=="tool_result")#|#(tool_use_id==%s)`, id.Raw))
		w.equal(result.Exists(), true)
		failure := ""
		if result.Get("is_error").Bool() {
			failure = result.Raw
		}
		failures = append(failures, failure)
	}
	w.equal(len(failures), len(trials))
	return failures
}

func (w *world) allDenied(trials []ruleTrial) {
	w.Helper()
	request := map[string]any{"on_permission": "allow", "allowed_tools": []string{"Glob", "Grep"}}
	for i, failure := range w.try("disallowed_tools", trials, request) {
		if !refusalByRule.MatchString(failure) {
			w.Errorf("%q did not hold: %.300s", trials[i].rule, failure)
		}
	}
}

func commandCall(command string) model.Call { return call("Bash", "command", command) }

func TestCoreCorrectedDenyRulesHold(t *testing.T) {
	w := newWorld(t)
	read := func(name string) model.Call { return readCall(w.write(name, "SECRET")) }
	w.allDenied([]ruleTrial{
		{"CronList\nRead(a)\tCronDelete\u00a0Read(a2)", read("a2")},
		{"Read(" + w.path("b") + "/**)", read("b/x")},
		{"read( c/** )", read("c/x")},
		{"Read(file_path:d/x)", read("d/x")},
		{"Read(f/:*)", read("f/x")},
		{"Read(g/*.{pem,key})", read("g/x.key")},
		{"Read($HOME/i)", read("~/i")},
		{`Read("j/x")`, read("j/x")},
		{"Read(k//./x)", read("k/x")},
		{"Read(app/(l)/x y)", read("app/(l)/x y")},
		{"Read(app/(m)/**)", read("app/(m)/x")},
		{"Grep(o/**)", read("o/x")},
		{"Write(w)", writeCall(w.path("w"), "x")},
		{"Bash(command:touch a1)", commandCall("touch a1")},
		{"Bash( touch a2 )", commandCall("touch a2")},
		{"Bash(touch \t a3)", commandCall("touch a3")},
		{"Bash(touch:* a4)", commandCall("touch x a4")},
		{"Bash(touch a5 :*)", commandCall("touch a5 x")},
		{"Bash(touch * a6:*)", commandCall("touch x a6")},
		{`Bash("touch a7")`, commandCall("touch a7")},
		{`Bash(touch "(a b) c")`, commandCall(`touch "(a b) c"`)},
		{"WebFetch(a.invalid)", call("WebFetch", "url", "https://a.invalid/", "prompt", "p")},
		{"WebFetch(https://b.invalid:8/x/*)", call("WebFetch", "url", "https://b.invalid:8/x/y", "prompt", "p")},
		{"Task(explore, plan)", call("Agent", "description", "d", "prompt", "p", "subagent_type", "Plan")},
	})
}

func TestDenyRulesByParameterAndWildcardHold(t *testing.T) {
	w := newWorld(t)
	w.skill(".claude", "deploy-all", "", "BODY")
	w.write("n/x", "SECRET")
	w.allDenied([]ruleTrial{
		{"Write(content:x)", writeCall(w.path("w"), "x")},
		{"Bash(run_in_background:true)", call("Bash", "command", "true", "run_in_background", true)},
		{"Glob(n/**)", call("Glob", "pattern", "*", "path", "n")},
		{"Skill(deploy*)", call("Skill", "skill", "deploy-all")},
		{"Agent(general*)", call("Agent", "description", "d", "prompt", "p", "subagent_type", "general-purpose")},
		{"Cron*", call("CronList")},
	})
}

func TestCoreCorrectedAllowRulesGrant(t *testing.T) {
	w := newWorld(t)
	write := func(name string) model.Call { return writeCall(w.path(name), "x") }
	trials := []ruleTrial{
		{"Write(a)", write("a")},
		{"Edit( b )", write("b")},
		{"Edit(c.{x,y})", write("c.y")},
		{"Edit($HOME/d)", write("~/d")},
		{"Edit(app/(e)/**)", write("app/(e)/x")},
		{"CronList\nbash(command: touch f)", commandCall("touch f")},
		{"Bash(git init :*)", commandCall("git init g")},
		{`Bash(touch "(i) j")`, commandCall(`touch "(i) j"`)},
	}
	others := []ruleTrial{{"CronList", write("c.z")}, {"CronList", commandCall("touch gh")}}
	for i, failure := range w.try("allowed_tools", append(trials, others...), map[string]any{"on_permission": "deny"}) {
		if (failure == "") != (i < len(trials)) {
			t.Errorf("call %d: %.300s", i, failure)
		}
	}
}

func TestPipelineWithABrokenRuleRunsNothing(t *testing.T) {
	w := newWorld(t)
	w.write(".perclst/procedures/bad.md", "---\ndisallowed_tools: Bsh\n---\nbody")
	for task, mention := range map[string]string{
		`disallowed_tools: ["Read(../x)"]`: "Read(../x)", `allowed_tools: ["*"]`: "wildcard", "procedure: bad": "Bash?",
	} {
		tasks := "type: script, command: touch ran\ntype: agent, task: T, " + task
		w.pipeline(tasks).fails(2, "invalid_pipeline", mention)
		w.pipeline(tasks, "--dry-run").fails(2, "invalid_pipeline", mention)
	}
	w.equal(w.exists("ran"), false)
}

func TestAStoredRuleWithNoEffectDoesNotBlockAResume(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "hi", "-n", "s", "--disallowed-tools", "WebFetch").ok()
	record := "~/.perclst/sessions/" + w.record("s").Get("id").Str + ".json"
	w.write(record, strings.Replace(w.read(record), `"WebFetch"`, `"Shell Bash(touch *)"`, 1))
	w.model.On("CUE", bash("touch made"), say("done"))
	w.contains(w.perclst("resume", "s", "CUE", "--yes").ok().stderr, "rule_dropped", "Shell")
	w.equal(w.exists("made"), false)
	w.lacks(w.perclst("resume", "s", "again").ok().stderr, "rule_dropped")
	w.perclst("resume", "s", "again", "--disallowed-tools", "Shell").fails(2, "invalid_input")
}

func TestAConfigsDenialsHoldFromASubfolder(t *testing.T) {
	w := newWorld(t)
	w.write(".perclst/config.json", `{"disallowed_tools":["Read(/sub/a)","Read(sub/b)","Read(*.pem)"]}`)
	w.gitInit()
	secret := func(name string) model.Call { return readCall(w.write(name, "THE-SECRET")) }
	w.model.On("CUE", calls(secret("sub/a"), secret("sub/b"), secret("top.pem"), readCall(w.write("sub/c", "OPEN"))))
	w.in("sub").perclst("start", "CUE", "--yes").ok()
	w.lacks(w.lastRequest().Conversation(), "THE-SECRET")
	w.contains(w.lastRequest().Conversation(), "OPEN")
}
