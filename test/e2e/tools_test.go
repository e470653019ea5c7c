package e2e

import (
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"perclst/test/model"
)

func tool(name string, pairs ...any) model.Step { return calls(call("mcp__perclst__"+name, pairs...)) }

// useTools has the real claude make the calls, and returns each result's text.
func (w *world) useTools(steps ...model.Step) (results []string) {
	w.Helper()
	w.model.On("TOOLS", steps...)
	for _, call := range w.perclst("start", "TOOLS", "--allowed-tools", "mcp__perclst", "-f",
		"json").ok().json().Get("tool_history").Array() {
		results = append(results, map[bool]string{true: "ERROR "}[call.Get("is_error").Bool()]+call.Get("result").Str)
	}
	return results
}

func (w *world) typeScriptProject() {
	w.write("package.json", "\uFEFF"+`{"scripts":{"lint":"echo 'a.ts: warning: unused'","test":"cat `+
		`src/__tests__/new.test.ts"},"devDependencies":{"jest":"1"}}`)
	w.write("src/old.ts", "export const old = () => 1\nexport const older = () => 2")
	w.write("src/__tests__/old.test.ts", `describe("old()", () => { it("works", () => {}) })`)
	w.write("src/new.ts", "\uFEFFimport fs from 'fs'\r\nexport class A { f(x?: string) { return x ? "+
		"fs.readFileSync(x) : null } }")
}

func TestCoreUnitTestPipeline(t *testing.T) {
	w := newWorld(t)
	w.typeScriptProject()
	w.model.On("target_file_path:", tool("ts_test_strategist", "target_file_path", "src/new.ts"), tool("ts_checker"),
		calls(writeCall(w.path("src/__tests__/new.test.ts"), "it('has no error')")), tool("ts_checker"))
	results := w.pipeline(`type: agent, name: t, task: "target_file_path: src/new.ts", procedure: test-unit, ` +
		`allowed_tools: [Read, Write, mcp__perclst__ts_test_strategist, mcp__perclst__ts_checker]`).
		ok().events().Get(`#(type=="tool_result")#.content`).Array()
	w.contains(w.lastRequest().System(), "Write unit tests")
	w.contains(results[0].Str, `{"target_file_path":"src/new.ts","corresponding_test_file":null,`+
		`"test_file_exists":false,"expected_test_file_path":"src/__tests__/new.test.ts",`+
		`"strategies":[{"function_name":"f","class_name":"A","complexity":2,"suggested_test_case_count":2,`+
		`"existing_test_function":null,"suggested_mocks":["fs"],"recommended_framework":"jest"}]`)
	const figures = "[ok,lint.warnings,build.status,test.exit_code,test.errors.#]"
	w.contains(gjson.Get(results[1].Str, figures).Raw, `[false,["a.ts: warning: unused"],"skipped",1,`)
	w.equal(gjson.Get(results[3].Str, figures).Raw, `[true,["a.ts: warning: unused"],"skipped",0,0]`)

	w.perclst("start", "plain").ok()
	w.lacks(w.lastRequest().Raw, "mcp__perclst")
}

func TestToolsStayInsideTheProject(t *testing.T) {
	w := newWorld(t)
	w.typeScriptProject()
	w.write("src/broken.ts", "\n\nconst = 1")
	w.must(os.Symlink(w.write("../outside.ts", "export const secret = () => 1"), w.path("link.ts")))
	plan := func(path string) model.Step { return tool("ts_test_strategist", "target_file_path", path) }
	results := w.useTools(plan("src/old.ts"), plan("src/broken.ts"), plan("src/none.ts"), plan("../outside.ts"),
		plan("link.ts"),
		tool("ts_checker", "project_root", ".."), tool("knowledge_search", "query", "x"), tool("git_pending_changes"))
	w.equal(gjson.Get(results[0], "[test_file_exists,strategies.#.existing_test_function]").Raw,
		`[true,["old()",null]]`)
	for i, cause := range []string{"src/broken.ts:3:", "src/none.ts", "outside the project", "outside the project",
		"outside the project", "knowledge/", "not a git"} {
		w.contains(results[i+1], "ERROR ", cause)
	}
}

func TestChecksComeFromATrustedConfig(t *testing.T) {
	w := newWorld(t)
	w.write(".perclst/config.json",
		`{"checks":{"build":"touch built","test":"seq 100000 | sed 's/^/error /'; exit 3"}}`)
	result := w.useTools(tool("ts_checker"))[0]
	w.equal([]any{gjson.Get(result, "ok").Value(), w.exists("built")}, []any{false, false})
	w.contains(result, "trusted_projects", "Nothing was checked")
	w.write("~/.perclst/config.json", toJSON(map[string][]string{"trusted_projects": {w.dir}}))
	w.equal(gjson.Get(w.useTools(tool("ts_checker"))[0],
		"[ok,build.status,test.exit_code,test.errors.#,test.lines_omitted]").Raw, `[false,"passed",3,30,99970]`)

	w.script("pnpm", `echo "$@" >pnpm-ran`)
	w.write("package.json", `{"scripts":{"lint":"x"}}`)
	w.write("pnpm-lock.yaml", "")
	w.useTools(tool("ts_checker"))
	w.equal(w.read("pnpm-ran"), "run lint\n")
}

func TestKnowledgeSearch(t *testing.T) {
	w := newWorld(t)
	w.write("knowledge/a.md", "\uFEFF# Retries\r\nmentions zebra\r\n\r\n**Keywords:** Retry, backoff, セッション管理\r\n")
	w.write("knowledge/sub/b.MD", "# Plain\nretry a zebra")
	w.write("knowledge/draft/c.md", "retry")
	search := func(query string, drafts bool) model.Step {
		return tool("knowledge_search", "query", query, "include_draft", drafts)
	}
	var found []string
	for _, result := range w.useTools(search("RETRY", false), search("retry", true), search("zebra", false),
		search("retry AND backoff", false),
		search("none OR retry zebra", false), search("ｾｯｼｮﾝ　ＲＥＴＲＹ", false)) {
		found = append(found, strings.ReplaceAll(gjson.Get(result, "results.#.path").Raw, "knowledge/", ""))
	}
	w.equal(found, []string{
		`["a.md","sub/b.MD"]`, `["a.md","draft/c.md","sub/b.MD"]`, `["sub/b.MD"]`, `["a.md"]`, `["sub/b.MD"]`,
		`["a.md"]`,
	})
}

func TestReviewSeesEveryPendingChangeAndMakesNone(t *testing.T) {
	w := newWorld(t)
	w.write("tracked", "old\n")
	w.write(".gitignore", "ignored\n")
	w.gitInit()
	w.sh("echo STAGED >staged; git add staged; echo UNSTAGED >tracked; echo NEW >'z 新'; echo HIDDEN >ignored; seq " +
		"500000 >big").ok()
	before := w.sh("find .git -type f | sort | xargs cksum").stdout
	w.model.On("pending changes", tool("git_pending_changes"), calls(writeCall(w.path("made"), "x")))
	got := w.perclst("review", "-p", "MIND-THIS", "--yes", "--allowed-tools", "WebFetch", "-n", "r", "-f",
		"json").ok().json()
	result := got.Get("tool_history.0.result").Str
	w.contains(result, "+STAGED", "+UNSTAGED", "+NEW", "z 新", `"truncated":true`)
	w.lacks(result, "HIDDEN")
	w.contains(w.lastRequest().Conversation(), "MIND-THIS")
	w.equal([]any{w.exists("made"), w.record("r").Get("[labels,procedure]").Raw}, []any{false, `[["review"],"review"]`})
	w.equal(w.sh("find .git -type f | sort | xargs cksum").stdout, before)
	w.perclst("review", "nowhere").fails(3, "not_found")
	w.perclst("review", "tracked", "extra").fails(2, "usage")
	w.perclst("survey", "x", "--procedure", "y").fails(2, "usage")
	w.perclst("survey", "where", "is", "it").ok()
	w.contains(w.lastRequest().Conversation(), "where is it")
	w.perclst("retrieve", "one", "two", "--", "--model", "haiku").ok()
	w.contains(w.lastRequest().System(), "project's notes")
}

func TestInspect(t *testing.T) {
	w := newWorld(t)
	w.write("private", "NOT-IN-THE-DIFF")
	w.gitInit()
	w.sh("echo 'KEY @private' >k; git add k; git commit -qm add; git rm -q k; git commit -qm remove").ok()
	finding := func(severity string) model.Step {
		return calls(call("StructuredOutput", "findings",
			[]map[string]string{{"severity": severity, "file": "k", "problem": "a key"}}))
	}
	w.perclst("inspect", "HEAD~2", "HEAD").fails(1, "agent_failed")
	w.model.On("Inspect the changes", finding("critical"))
	w.equal(w.perclst("inspect", "HEAD~2", "HEAD", "--jq", ".status").fails(1, "check_failed", "a key").line(),
		"failed")
	w.contains(w.lastRequest().Conversation(), "+KEY @private")
	w.lacks(w.lastRequest().Conversation(), "NOT-IN-THE-DIFF")
	w.model.On("Inspect the changes", finding("warning"))
	w.perclst("inspect", strings.Repeat("0", 40), "HEAD").ok()
	w.contains(w.perclst("inspect", "HEAD", "HEAD").ok().stdout, "nothing to inspect")
	w.perclst("inspect", "--", "--output=pwned", "HEAD").fails(2, "invalid_input", "not a commit")
	w.equal(w.sh("ls").stdout, "private\n")
}

func TestForgeAndCurateWriteOnlyTheirOwnFolder(t *testing.T) {
	w := newWorld(t)
	w.write("plan.md", "THE-PLAN")
	write := func(path, content string) model.Step { return calls(writeCall(w.path(path), content)) }
	w.perclst("forge", "plan.md").fails(1, "agent_failed", "plan.json")
	w.contains(w.lastRequest().Conversation(), "THE-PLAN")
	w.model.On("Write the pipeline", write("src/pipelines/x", ""))
	w.perclst("forge", "plan.md").fails(5, "permission_required")
	w.model.On("Write the pipeline", write("pipelines/plan.json", `{"tasks":[{"type":"script"}]}`))
	w.perclst("forge", "plan.md").fails(1, "agent_failed", `needs "command"`)
	w.perclst("forge", "plan.md").fails(4, "conflict")
	w.sh("rm -r pipelines").ok()
	w.model.On("Write the pipeline", write("pipelines/plan.json", `{"tasks":[{"type":"script","command":"true"}]}`))
	w.perclst("forge", "plan.md").ok()

	w.contains(w.perclst("curate").ok().stdout, "nothing to curate")
	w.write("knowledge/draft/left.md", "unfiled")
	w.model.On("File these", calls(readCall(w.write("knowledge/draft/d.md", "fact"))),
		write("knowledge/area/d.md", "fact"), write("knowledge/draft/d.md", ""))
	w.contains(w.perclst("curate").ok().stderr, "left.md")
	w.equal(w.sh("find knowledge -type f | sort").stdout, "knowledge/area/d.md\nknowledge/draft/left.md\n")

	w.equal(w.perclst("procedures", "--jq", `map(select(.description == "")), `+
		`(map(.allowed_tools[]?|select(test("^(Glob|Grep|mcp__perclst__(ts_test|know|git))")|not)))`).ok().stdout,
		"[]\n"+`["Edit(./knowledge/**)","Edit(./pipelines/**)"]`+"\n")
}
