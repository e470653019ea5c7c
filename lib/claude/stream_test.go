package claude

import (
	"encoding/json"
	"strings"
	"testing"

	"perclst/lib/jsonline"
)

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		`{"type":"assistant","message":{"id":"m","content":[{"type":"tool_use","id":"t","name":"Bash",` +
			`"input":{"command":"ls"}}]}}`,
		`{"type":"user","message":{"content":[{"type":"tool_result","content":[{"type":"image"}]}]}}`,
		`{"type":"result","subtype":"error","errors":[1],"structured_output":[],` +
			`"permission_denials":[{"tool_input":3}]}`,
		`{"type":"control_request","request":{"subtype":"can_use_tool","tool_name":"Bash","input":{"command":"a) ` +
			`Bash (*"},` +
			`"permission_suggestions":[{"type":"addRules","behavior":"allow","rules":[{"toolName":"Bash",` +
			`"ruleContent":"x) Write (y"}]}]}}`,
		`{"type":"result","torn`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		message := Parse(line)
		if (message == nil) == json.Valid(line) {
			t.Fatalf("got %#v", message)
		}
		if _, isTime := message.(UsageLimit); !isTime {
			if _, err := jsonline.Marshal(message); err != nil {
				t.Fatalf("%#v cannot be passed on: %v", message, err)
			}
		}
		if request, ok := message.(PermissionRequest); ok && request.Tool == "Bash" {
			for _, rule := range request.Rules() {
				if strings.Count(rule, "(") != 1 || strings.Index(rule, ")") != len(rule)-1 {
					t.Fatalf("claude would read %q as more than one rule", rule)
				}
			}
		}
	})
}

func TestExactRulesTellCommandsApart(t *testing.T) {
	seen := map[string]string{}
	for _, command := range []string{"rm *", "rm %2A", "rm %252A", "a(", "a%28", "a\nb", "a b", "date +%s"} {
		input, _ := json.Marshal(map[string]string{"command": command})
		rule := ExactRule("Bash", input)
		if other, taken := seen[rule]; taken || strings.Contains(rule, "*") {
			t.Errorf("%q gives %s, which also allows %q or more", command, rule, other)
		}
		seen[rule] = command
	}
}
