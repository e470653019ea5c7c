package transcript

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"perclst/lib/fault"
	"perclst/test/generate"
)

func open(t *testing.T, content string) (*File, *bytes.Buffer) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "s.jsonl")
	must(t, os.WriteFile(path, []byte(content), 0o600))
	warnings := new(bytes.Buffer)
	f, err := Open(path, &fault.Log{Out: warnings})
	must(t, err)
	t.Cleanup(func() { f.Close() })
	return f, warnings
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %.2000s\nwant %.2000s", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func stats(t *testing.T, content string) *Stats {
	t.Helper()
	f, _ := open(t, content)
	counts, err := f.Count()
	must(t, err)
	return counts.Stats()
}

func tree(t *testing.T, content string) *Tree {
	t.Helper()
	f, _ := open(t, content)
	tree, err := f.Tree()
	must(t, err)
	return tree
}

func prompts(t *testing.T, content string) (all []string) {
	t.Helper()
	tree := tree(t, content)
	for _, index := range tree.Indexes() {
		turn, err := tree.Turn(index, Everything)
		must(t, err)
		all = append(all, turn.Prompt)
	}
	return all
}

func cut(t *testing.T, content string, drop int, sessionID string) string {
	t.Helper()
	c, err := tree(t, content).Cut(drop)
	must(t, err)
	var out strings.Builder
	must(t, c.Write(&out, sessionID))
	return out.String()
}

func rewritten(t *testing.T, content string, write func(io.Writer, *File) error) string {
	t.Helper()
	f, _ := open(t, content)
	var out strings.Builder
	must(t, write(&out, f))
	return out.String()
}

func generated(t *testing.T, seed uint64, size int) (string, generate.Truth) {
	t.Helper()
	var out strings.Builder
	truth, err := generate.Transcript(&out, seed, size, "old", "/p")
	must(t, err)
	return out.String(), truth
}

func user(uuid, parent, text string) string {
	const format = `{"parentUuid":%s,"type":"user","message":{"role":"user","content":%q},"uuid":%q}` + "\n"
	return fmt.Sprintf(format, orNull(parent), text, uuid)
}

func assistant(uuid, parent, blocks string) string {
	const format = `{"parentUuid":%s,"message":{"id":"m%s","model":"m","content":[%s],"usage":{"output_tokens":5}},` +
		`"type":"assistant","uuid":%[2]q}` + "\n"
	return fmt.Sprintf(format, orNull(parent), uuid, blocks)
}

func orNull(s string) string {
	if s == "" {
		return "null"
	}
	return `"` + s + `"`
}

func TestFiguresHoldHoweverTheFileIsSaved(t *testing.T) {
	for seed := range uint64(4) {
		clean, truth := generated(t, seed, 1<<20)
		fromWindows := "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n\r\n")
		for _, content := range []string{clean, fromWindows, strings.TrimSpace(clean), clean + clean} {
			s := stats(t, content)
			equal(t, generate.Truth{
				Prompts: s.Turns.Prompts, APICalls: s.Turns.APICalls, ToolCalls: s.Turns.ToolCalls,
				ToolErrors: s.ToolErrors, Input: s.Tokens.Input, Output: s.Tokens.Output,
				CacheRead: s.Tokens.CacheRead, CacheCreation: s.Tokens.CacheCreation, Live: prompts(t, content),
			}, truth)
		}
	}
}

func TestEveryCutIsAWholePrefix(t *testing.T) {
	content, truth := generated(t, 3, 3<<20)
	for drop := range len(truth.Live) {
		kept := cut(t, content, drop, "")
		equal(t, prompts(t, kept), truth.Live[:len(truth.Live)-drop])
		s := stats(t, kept)
		equal(t, []int{s.Turns.Prompts, s.Turns.ToolResults}, []int{len(truth.Live) - drop, s.Turns.ToolCalls})
		equal(t, cut(t, kept, 0, "new"), strings.ReplaceAll(kept, `"sessionId":"old"`, `"sessionId":"new"`))
	}
}

func TestWhatAPersonTyped(t *testing.T) {
	content, parent := "", ""
	for i, text := range []string{
		"<ide_opened_file>x", "[Request interrupted by user]", "<task-notification>x",
		"<command-name>/go</command-name><command-args>far</command-args>",
		"<local-command-stdout>", "<bash-input>ls",
	} {
		content, parent = content+user(fmt.Sprint(i), parent, text), fmt.Sprint(i)
	}
	content += `{"parentUuid":"5","uuid":"q","type":"attachment",` +
		`"attachment":{"type":"queued_command","prompt":"also","commandMode":"prompt"}}
{"parentUuid":"q","uuid":"m","type":"user","isMeta":true,"message":{"content":"Continue"}}
{"parentUuid":"m","uuid":"s","type":"assistant","message":{"id":"x","model":"<synthetic>",` +
		`"content":[{"type":"text","text":"No response requested."}]}}
{"parentUuid":null,"uuid":"c","type":"user","isSidechain":true,"message":{"content":"to a subagent"}}`
	s := stats(t, content)
	equal(t, []int{s.Turns.Prompts, s.Turns.Commands, s.Interruptions, s.Turns.APICalls}, []int{2, 1, 1, 0})
	equal(t, prompts(t, content), []string{"<ide_opened_file>x", "/go far"})
}

func TestTheLiveBranch(t *testing.T) {
	branches := user("a", "", "first") + assistant("b", "a", "") +
		user("c", "b", "left") + assistant("d", "c", "") +
		user("e", "b", "right") + assistant("f", "e", "")
	equal(t, prompts(t, branches), []string{"first", "right"})
	equal(t, prompts(t, branches+`{"type":"last-prompt","leafUuid":"d"}`), []string{"first", "left"})
	equal(t, prompts(t, branches+`{"type":"last-prompt","leafUuid":"b"}`), []string{"first", "right"})
	equal(t, prompts(t, branches+`{"type":"last-prompt","leafUuid":"b","explicit":true}`), []string{"first"})
	unknown := `{"type":"from-the-future","b":1,"a":2}` + "\n"
	firstTurn := user("a", "", "first") + assistant("b", "a", "")
	equal(t, cut(t, unknown+branches+`{"type":"custom-title"}`, 1, ""), unknown+firstTurn)
}

func TestBadLinesAreSkippedWholeAndNumbered(t *testing.T) {
	content, truth := generated(t, 1, 1<<20)
	torn := assistant("z", "", `{"type":"tool_use","id":"t","name":"Bash"}`)
	f, warnings := open(t, content+torn[:len(torn)-3]+"\n42\n"+user("y", "z", "after"))
	counts, err := f.Count()
	must(t, err)
	equal(t, counts.Stats().Tokens.Output, truth.Output)
	equal(t, counts.Stats().Turns.Prompts, truth.Prompts+1)
	lines := strings.Count(content, "\n")
	for _, want := range []string{
		fmt.Sprintf("line %d is not JSON; skipped", lines+1),
		fmt.Sprintf("line %d is not a JSON object", lines+2),
	} {
		equal(t, strings.Contains(warnings.String(), want), true)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("x"), len(p))), nil }

func TestLimits(t *testing.T) {
	equal(t, stats(t, user("a", "", strings.Repeat("x", 100<<20))+user("b", "a", "next")).Turns.Prompts, 2)

	reader, writer, err := os.Pipe()
	must(t, err)
	go io.Copy(writer, endless{}) //nolint:errcheck // it ends when the reader closes
	defer reader.Close()
	deep, _ := open(t, user("a", "", "x")+`{"a":`+strings.Repeat("[", 5_000_000))
	prose, _ := open(t, "just\ntext\n")
	for want, f := range map[string]*File{
		"line 1 is longer than the limit": {file: reader},
		"line 2 is nested deeper":         deep,
		"not a transcript":                prose,
	} {
		if _, err := f.Count(); !fault.Is(err, fault.InvalidInput) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSubagentFilesInEachLayout(t *testing.T) {
	f, _ := open(t, assistant("a", "", ""))
	dir := filepath.Dir(f.Path)
	must(t, os.MkdirAll(dir+"/s/subagents", 0o700))
	for name, owner := range map[string]string{"s/subagents/agent-1": "s", "agent-2": "s", "agent-3": "another"} {
		content := `{"sessionId":"` + owner + `",` + assistant(name, "", "")[1:]
		must(t, os.WriteFile(filepath.Join(dir, name+Extension), []byte(content), 0o600))
	}
	counts, err := f.Count()
	must(t, err)
	equal(t, []int{counts.Stats().Tokens.Output, counts.Stats().Subagents.APICalls}, []int{15, 2})
}

func TestFolderNames(t *testing.T) {
	for dir, want := range map[string]string{
		"/a.b_c d": "-a-b-c-d", "/日本語": "----", "/x😀y": "-x--y",
		"/" + strings.Repeat("a", 200): "-" + strings.Repeat("a", 199) + "-b6ymvl",
	} {
		equal(t, filepath.Base(filepath.Dir(PathFor("s", dir))), want)
	}
}

func TestTrim(t *testing.T) {
	thinking, text := `{"type":"thinking","thinking":"hm"}`, `{"type":"text", "text":"\u003c"}`
	long := strings.Repeat("語", 500)
	results := func(content, image, duplicate string) string {
		return `{"uuid":"r","parentUuid":"b","type":"user","message":{"content":[` +
			`{"type":"tool_result","content":"` + content + `"},{"type":"tool_result","content":[` + image + `]}]},` +
			`"toolUseResult":` + duplicate + "}\n"
	}
	before := assistant("a", "", thinking) + assistant("b", "a", thinking+","+text+" , "+thinking) +
		`{"type":"api-request-blob"}` + "\n" +
		results(long, `{"type":"image","source":{}}`, `{"agentId":"x","content":"`+long+`"}`)
	after := assistant("a", "", "") + assistant("b", "a", text) +
		results(`語語\n[496 characters trimmed]\n語語`, string(imageNote), `{"agentId":"x"}`)
	equal(t, rewritten(t, before, (&Trim{MaxResult: 4}).Write), after)
	equal(t, rewritten(t, after, (&Trim{MaxResult: 4}).Write), after)
	keepAll := Trim{MaxResult: -1, Keep: []string{"images", "thinking", "copies"}}
	equal(t, rewritten(t, before, keepAll.Write), before)
}

func TestRedact(t *testing.T) {
	redactor, err := NewRedactor([]string{`(?i)project-\d+`, `beef`})
	must(t, err)
	filler := strings.Repeat("aB3d", 10)
	for text, want := range map[string]string{
		"key sk-ant-" + filler + ".":      "key [REDACTED].",
		"x\nghp_" + filler:                "x\n[REDACTED]",
		"AKIA" + strings.Repeat("Q", 16):  "[REDACTED]",
		"Authorization: Bearer " + filler: "Authorization: Bearer [REDACTED]",
		"postgres://me:hunter2@db/x":      "postgres://me:[REDACTED]@db/x",
		"DB_PASSWORD=hunter22 next":       "DB_PASSWORD=[REDACTED] next",
		`{"password": "two words"}`:       `{"password": "[REDACTED]"}`,
		"-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- after": "[REDACTED] after",
		"password: hunter2hunter2":                           "password: [REDACTED]",
		"x-api-key: " + filler:                               "x-api-key: [REDACTED]",
		"_authToken=" + filler:                               "_authToken=[REDACTED]",
		"password: string, accessToken: AccessTokenProvider": "password: string, accessToken: AccessTokenProvider",
		"PROJECT-7":                   "[REDACTED]",
		"task-runner-configuration":   "task-runner-configuration",
		"TOKEN=$FROM_THE_ENVIRONMENT": "TOKEN=$FROM_THE_ENVIRONMENT",
	} {
		equal(t, rewritten(t, user("beef", "", text), redactor.Write), user("beef", "", want))
	}
	const thinking = `{"type":"thinking","thinking":"beef"}`
	const call = `{"type":"tool_use","name":"beef","input":{"name":"\u0062eef","env":{"Db-Password":"hunter22"}}}`
	const hidden = `{"type":"tool_use","name":"beef","input":{"name":"[REDACTED]","env":{"Db-Password":"[REDACTED]"}}}`
	equal(t, rewritten(t, assistant("a", "", thinking+","+call), redactor.Write), assistant("a", "", hidden))
}

func repair(w io.Writer, f *File) error {
	_, err := f.Repair(w)
	return err
}

func TestCheckAndRepair(t *testing.T) {
	halves := `{"type":"text","text":"\ud83d \ud83d\ude00 \\ud83d"}`
	broken := user("a", "before-the-file", "one") + "{torn\n" + assistant("c", "gone", halves) +
		user("d", "e", "two") + assistant("e", "d", "")
	f, _ := open(t, broken)
	problems, err := f.Check()
	must(t, err)
	type place struct {
		line int
		code string
	}
	var found []place
	for _, p := range problems {
		found = append(found, place{p.Line, p.Code})
	}
	equal(t, found, []place{{2, "bad_line"}, {3, "lone_surrogate"}, {3, "broken_parent"}, {4, "broken_parent"}})
	mended := user("a", "before-the-file", "one") + assistant("c", "a", strings.Replace(halves, "d83d", "fffd", 1)) +
		user("d", "c", "two") + assistant("e", "d", "")
	equal(t, rewritten(t, broken, repair), mended)
}

// Whatever the input, nothing panics or hangs, and every rewrite writes JSON.
func FuzzReadAndRewrite(f *testing.F) {
	const blocks = `{"type":"thinking","thinking":"\ud800"},{"type":"tool_use","id":"t","name":"Edit","input":{}}`
	f.Add(user("a", "", "sk-aaaaaaaaaaaaaaaaaaaaaaaaa") + assistant("b", "a", blocks) +
		`{"uuid":"c","parentUuid":"c","sessionId":"s","type":"user","message":{"content":` +
		`[{"type":"tool_result","tool_use_id":"t","content":[{"type":"image"}]}]}}` + "\n" +
		user("d", "x", "<command-name>/compact") + `{"type":"last-prompt","leafUuid":"b"}`)
	redactor, _ := NewRedactor(nil)
	f.Fuzz(func(t *testing.T, content string) {
		file, _ := open(t, content)
		analysis, err := file.Analyze()
		if err != nil {
			return
		}
		prompts(t, content)
		outputs := []string{
			cut(t, content, analysis.Tree.Rewindable()/2, "new"), rewritten(t, content, (&Trim{DropUsage: true}).Write),
			rewritten(t, content, redactor.Write), rewritten(t, content, repair),
		}
		lines := slices.Collect(strings.Lines(strings.Join(outputs, "")))
		if i := slices.IndexFunc(lines, func(line string) bool { return !json.Valid([]byte(line)) }); i >= 0 {
			t.Fatalf("a rewrite is not JSON: %q", outputs)
		}
	})
}
