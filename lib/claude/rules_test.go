package claude

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRulesThatCanHaveNoEffectAreRefused(t *testing.T) {
	either := []string{
		"Bash(rm", "Bash)(", "Bash (rm)", "Bash(a)Read", "Bsh", "Shell", "rm -rf", "Read(../x)", "Bash(:*)", "web*",
		"WebSearch(x)", "mcp__s__t(x)", "mcp_s", "mcp__s__", "Cron*(x)", "Read(${DIR}/x)", "Read;Write",
	}
	grants := []string{
		"*", "mcp__*", "Bash()", "Write(content:x)", "Edit(/tmp/x/**)", "Glob(//srv/**)", "Write(~/x)", "Skill(a*)",
		"WebFetch(https://a.example/docs)", "NotebookEdit(src/**)",
	}
	for _, rule := range slices.Concat(either, grants) {
		if got, err := CleanRules([]string{rule}, false); err == nil {
			t.Errorf("the grant %q became %q", rule, got)
		}
		if got, err := CleanRules([]string{rule}, true); (err != nil) != slices.Contains(either, rule) {
			t.Errorf("the denial %q became %q, %v", rule, got, err)
		}
	}
}

func TestGoodRulesAreLeftAlone(t *testing.T) {
	rules := []string{
		"Task", "MultiEdit", "KillShell", "SomeLaterTool", "Bash(npm run test:*)", "Bash(git commit *)",
		"Bash(timeout:*)",
		"Bash(command:*)", "Edit(./**)", "Edit(/src/**)", "Read(~/.ssh/)", "Read(//etc/hosts)", "Skill(a:b)",
		"Skill(a *)",
		"WebFetch(domain:*.example.com)", "Agent(Explore)", "mcp__s", "mcp__s__*", "mcp__my-s__get_*",
	}
	if _, err := CleanRules([]string{"Bash(:(){ :|:& };:)"}, true); err != nil {
		t.Error(err)
	}
	for _, deny := range []bool{false, true} {
		if got, err := CleanRules(rules, deny); !slices.Equal(got, rules) {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func ruleText() *rapid.Generator[string] {
	parts := strings.Split(`a|b| | |,|(|)|\|*|:*|{|}|/|.|~|"|%|%2A|$HOME|:|`+"\n", "|")
	some := rapid.SliceOfN(rapid.SampledFrom(parts), 1, 7)
	return rapid.Map(some, func(s []string) string { return strings.Join(s, "") })
}

func TestOurOwnRulesSurviveCleaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := ruleText().Draw(t, "name")
		input, _ := json.Marshal(map[string]string{"command": "x" + name + "x"})
		for _, rule := range []string{ExactRule("Bash", input), FileRule(true, "/no-such-folder/x/y"+name)} {
			if got, err := CleanRules([]string{rule}, false); rule != "" && !slices.Equal(got, []string{rule}) {
				t.Fatalf("%q became %q, %v", rule, got, err)
			}
		}
	})
}

// Rules are stored cleaned, and cleaned again on each resume.
func TestCleanRulesAreAcceptedAgain(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tool := rapid.SampledFrom([]string{"Bash", "Write", "Read", "Skill", "WebFetch"}).Draw(t, "tool")
		deny := rapid.Bool().Draw(t, "deny")
		once, err := CleanRules([]string{tool + "(" + ruleText().Draw(t, "pattern") + ")"}, deny)
		if err != nil {
			return
		}
		if twice, err := CleanRules(once, deny); err != nil {
			t.Fatalf("%q became %q, %v", once, twice, err)
		}
	})
}
