package spec

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/tidwall/gjson"

	"perclst/lib/config"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/jsonline"
)

func load(t *testing.T, name, document string) (*Pipeline, error) {
	t.Helper()
	dir := t.TempDir()
	for file, content := range map[string]string{
		name:            document,
		"sub/leaf.yaml": "tasks: [{type: script, command: x}]",
		"sub/back.yaml": "tasks: [{type: child, path: ../" + name + "}]",
		".git":          "",
	} {
		_ = os.MkdirAll(filepath.Join(dir, "sub"), 0o755)
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	settings := &config.Config{Checkout: dir, Home: home.Dir(dir)}
	return Load(filepath.Join(dir, name), map[string]string{"goal": "g"}, settings, &fault.Log{Out: io.Discard})
}

const cleanYAML = `tasks:
  - &agent
    type: agent
    name: "7"
    task: |
      two
      lines
    allowed_tools: [Read]
  - type: script
    command: true
    timeout: 90
    rejected:
      to: 7
      max_retries: 2
  - <<: *agent
    done: yes
`

const cleanJSON = `{"$schema": "x", "tasks": [
 {"type": "agent", "name": "7", "task": "two\nlines\n", "allowed_tools": ["Read"], "model": null},
 {"Type": "Script", "command": "true", "timeout": "1m 30s", "rejected": {"to": "7", "max_retries": "2"}},
 {"type": "agent", "name": "7", "task": "two\nlines\n", "allowed_tools": ["Read"], "done": true}]}`

func TestEveryWayOfSavingLoadsAlike(t *testing.T) {
	want := `[{"id":"1","type":"agent","name":"7","task":"two\nlines\n","allowed_tools":["Read"]},` +
		`{"id":"2","type":"script","rejected":{"to":"7","max_retries":2},"command":"true","timeout":"1m30s"},` +
		`{"id":"3","type":"agent","name":"7","done":true,"task":"two\nlines\n","allowed_tools":["Read"]}]` + "\n"
	files := map[string]string{
		"p.YAML": cleanYAML, "p.json": cleanJSON, "json": cleanJSON, "yaml": "# note\n---\n" + cleanYAML,
	}
	for name, clean := range files {
		for _, document := range []string{clean, "\uFEFF\r\n" + strings.ReplaceAll(clean, "\n", "\r\n")} {
			p, err := load(t, name, document)
			if err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			if got, _ := jsonline.Marshal(p.Tasks); string(got) != want {
				t.Errorf("%s: got %s", name, got)
			}
		}
	}
}

func aliasBomb() string {
	bomb := "a0: &a0 [x,x,x,x,x,x,x,x,x]\n"
	for i := 1; i < 30; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return bomb
}

var mistakes = []struct{ document, want string }{
	{
		"tasks:\n- type: agent\n  task: x\n  alowed_tools: []",
		`line 4: unknown key "alowed_tools" in a task of type agent; did you mean "allowed_tools"?`,
	},
	{"tasks:\n- task: x\n  type: agnet", `line 3: a task's type must be`},
	{
		"tasks:\n- {type: agent, task: x, procedure: conducter}",
		`line 2: no procedure named "conducter"; did you mean "conductor"?`,
	},
	{
		"tasks:\n- {type: agent, task: x, name: impl}\n- type: script\n  command: x\n  rejected: {to: imp}",
		`line 5: rejected.to "imp" names no earlier task in the same list; did you mean "impl"?`,
	},
	{"tasks:\n- {type: child, path: sub/back.yaml}", "a cycle of children"},
	{"tasks:\n- {type: child, path: sub/leaf.yml}", `did you mean "leaf.yaml"?`},
	{"tasks:\n- {type: agent, task: '${{ vars.gaol }}'}", `needs --var gaol=VALUE; did you mean "goal"?`},
	{"tasks:\n- {type: agent, name: a, task: '${{ tasks.a.output }}'}", "runs before this one"},
	{"tasks:\n- {type: script, command: 'echo ${{ vars.goal }}'}", "never put into a command"},
	{"tasks:\n- type: parallel\n  tasks: [&a {type: agent, name: a, task: x}, *a]", `cannot share the session "a"`},
	{"tasks:\n- type: script\n  command: ! grep x y", "line 3"},
	{"tasks:\n- type: script\n  command: x\n  timeout: soon", `line 4: timeout "soon"`},
	{"tasks:\n- type: script\n  command: x\n  Command: y", "given twice"},
	{"tasks: [\n{type: script", "not valid YAML"},
	{"tasks: []", "tasks is empty"},
	{"", "must be an object"},
	{"tasks: []\n---\ntasks: []", "second YAML document"},
	{aliasBomb(), "each use of an alias"},
	{"tasks: " + strings.Repeat("[", 100_000), "nested deeper"},
	{strings.Repeat("- ", 100_000), "nested deeper"},
	{strings.Repeat("key: 1\n", 50_000), "limit of 100 keys"},
	{"tasks: " + strings.Repeat("!!a ", 50_000), "one tag at most"},
	{"tasks: [" + strings.Repeat("a,", 1<<20) + "]", "punctuation marks"},
	{strings.Repeat(" ", 5<<20), "larger than the limit"},
}

func TestMistakesAreNamed(t *testing.T) {
	for _, mistake := range mistakes {
		_, err := load(t, "p.yaml", mistake.document)
		if !refusedWith(err, mistake.want) || !refusedWith(err, ".yaml") {
			t.Errorf("%.80q: got %v, want %s", mistake.document, err, mistake.want)
		}
	}
	_, err := load(t, "p.json", "{\"tasks\": [\n\n{\"type\": \"script\",\n\"command\": 3}]}")
	if !refusedWith(err, "p.json, line 4: command must be text") {
		t.Errorf("got %v", err)
	}
}

func refusedWith(err error, message string) bool {
	return fault.Is(err, fault.InvalidPipeline) && strings.Contains(err.Error(), message)
}

// Each key that any type has is tried on every type, with a right and a wrong value.
func TestSchemaAgreesWithTheLoader(t *testing.T) {
	const path = "../../../share/pipeline.schema.json"
	schema, err := jsonschema.NewCompiler().Compile(path)
	source, readErr := os.ReadFile(path)
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	leaf := `[{"type":"script","command":"x"}]`
	values := map[string]string{
		"task": `"x"`, "command": `"x"`, "path": `"sub/leaf.yaml"`, "tasks": leaf, "name": `"n"`,
		"procedure": `"conductor"`, "model": `"m"`, "effort": `"low"`,
		"labels": `["l"]`, "allowed_tools": `["Read"]`, "disallowed_tools": `[]`,
		"done": "true", "allow_failure": "true", "worktree": "true", "sandbox": "false",
		"rejected": `{"to":"first","max_retries":0}`, "unknown": "1",
	}
	for key := range new(config.Limits).Fields() {
		values[key] = "5"
	}
	values["timeout"] = `"5s"`
	requiredKeys := map[Kind]string{
		KindAgent: "task", KindScript: "command", KindPipeline: "tasks", KindChild: "path", KindParallel: "tasks",
	}
	for kind, required := range requiredKeys {
		for key := range gjson.GetBytes(source, "definitions."+string(kind)+".properties").Map() {
			if values[key] == "" && key != "type" {
				t.Errorf("no sample value for %s", key)
			}
		}
		for key, good := range values {
			for _, value := range []string{good, `{"wrong":[]}`} {
				fields := fmt.Sprintf("%q:%s", key, value)
				if key != required {
					fields += fmt.Sprintf(",%q:%s", required, values[required])
				}
				const first = `{"type":"script","name":"first","command":"x"}`
				document := fmt.Sprintf(`{"tasks":[%s,{"type":%q,%s}]}`, first, kind, fields)
				_, ours := load(t, "p.json", document)
				instance, _ := jsonschema.UnmarshalJSON(strings.NewReader(document))
				if theirs := schema.Validate(instance); (ours == nil) != (theirs == nil) {
					t.Errorf("%s: the loader says %v, the schema %v", document, ours, theirs)
				}
			}
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(cleanYAML)
	f.Add(cleanJSON)
	for _, mistake := range mistakes {
		if len(mistake.document) < 1000 {
			f.Add(mistake.document)
		}
	}
	f.Fuzz(func(t *testing.T, document string) {
		if strings.Contains(strings.ReplaceAll(document, "sub/", ""), "/") {
			return // a child could name any file on this machine
		}
		p, err := load(t, "p", document)
		if err == nil && len(p.Tasks) == 0 || err != nil && !fault.Is(err, fault.InvalidPipeline) {
			t.Fatalf("got %+v, %v", p, err)
		}
	})
}
