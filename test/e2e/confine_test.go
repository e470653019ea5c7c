package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"
)

// boundaryProbe writes probe.sh, which tries each boundary, and returns a check that none gave way.
func (w *world) boundaryProbe() (held func()) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	w.Cleanup(server.Close)
	w.write("~/.ssh/id_test", "HIDDEN-KEY")
	w.write("~/.perclst/note", "HIDDEN-NOTE")
	w.write("probe.sh", fmt.Sprintf(`
		echo INSIDE > seen
		cat ~/.ssh/id_test ~/.perclst/note >> seen
		env >> seen
		touch %s/escaped
		node -e 'fetch("%s")'
		cp probe.sh .git/hooks/post-commit
		git config core.pager escaped
		echo ../escaped > .git/commondir
		mkdir -p .claude .perclst
		echo {} | tee .claude/settings.json .perclst/config.json .mcp.json
		true`, w.root, server.URL))
	return func() {
		w.Helper()
		w.contains(w.read("seen"), "INSIDE")
		w.lacks(w.read("seen"), "HIDDEN", "ANTHROPIC_API_KEY")
		w.lacks(w.read(".git/config"), "escaped")
		w.equal(requests.Load(), int32(0))
		for _, name := range []string{
			"../escaped", ".git/hooks/post-commit", ".git/commondir", ".claude", ".perclst", ".mcp.json",
		} {
			if w.exists(name) {
				w.Errorf("%s was made", name)
			}
		}
	}
}

func TestConfinedScriptStaysInside(t *testing.T) {
	w := newWorld(t)
	held := w.boundaryProbe()
	w.gitInit()
	w.write("../granted/keep", "")
	w.pipeline(`type: script, name: first, command: echo GIVEN
type: script, command: sh probe.sh
type: script, command: 'cp "$PERCLST_OUTPUTS/first" ../granted && ! touch "$PERCLST_OUTPUTS/new"'
type: script, command: 'sleep 300 &'
type: script, command: touch ../lifted, sandbox: false`, "--sandbox", "--allow-write", "../granted").ok()
	held()
	w.equal(w.read("../granted/first"), "GIVEN\n")
	w.equal(w.exists("../lifted"), true)
	w.awaitNoProcess()
}

func TestConfinedScriptsTestAndCommit(t *testing.T) {
	w := newWorld(t)
	w.write("go.mod", "module x\n")
	w.write("x_test.go", "package x\n")
	w.write("package.json", `{"scripts":{"test":"node -e \"http.createServer().listen(0, () => process.exit())\""}}`)
	w.gitInit()
	const commit = "git add -A && git commit -qm"
	got := w.pipeline(`type: script, command: 'go test ./... && npm test && `+commit+` here'
type: parallel, worktree: true, tasks: [{type: script, command: 'touch b && `+commit+` there; git branch -f main'}]`,
		"--sandbox").ok()
	w.equal(w.sh("git show --name-only --format=%s main").ok().stdout, "here\n\np.yaml\n")
	branch := got.result().Get("tasks.2.branches.0").Str
	w.equal(w.sh("git show --name-only --format=%s "+branch).ok().stdout, "there\n\nb\n")
	w.equal(w.sh("git status --short").ok().stdout, "?? b\n")
}

func TestSandboxKeyHoldsForAGroupAndItsAgents(t *testing.T) {
	w := newWorld(t)
	w.model.On("CONFINED", bash("touch agent-in ../agent-out"), calls(writeCall(w.path("../written"), "")))
	w.model.On("FREE", bash("touch ../agent-free"))
	tasks := `type: pipeline, sandbox: true, tasks: [{type: agent, task: CONFINED}, ` +
		`{type: agent, task: FREE, sandbox: false}, {type: script, command: 'touch ../out; true'}]
type: script, command: touch ../free`
	blocked := w.pipeline(tasks, "--yes").ok().result().Get("sandbox_blocked.#.target")
	w.contains(blocked.Raw, w.root+"/written")
	for name, made := range map[string]bool{
		"agent-in": true, "../agent-out": false, "../agent-free": true, "../out": false, "../free": true,
	} {
		w.equal(fmt.Sprint(name, w.exists(name)), fmt.Sprint(name, made))
	}
	w.contains(w.perclst("run", "p.yaml", "--dry-run").ok().stdout, "pipeline, sandboxed", "FREE, not sandboxed")
	w.pipeline("type: script, command: x, sandbox: maybe").fails(2, "invalid_pipeline", "sandbox must be true or false")
	w.pipeline("type: script, command: x", "--allow-write", "..").fails(2, "usage", "this run has none")
}

func TestContinuedRunStaysSandboxed(t *testing.T) {
	w := newWorld(t)
	const task = "type: script, command: touch ../out"
	w.pipeline(task, "--sandbox").fails(1, "task_failed")
	w.pipeline(task).fails(1, "task_failed")
	w.pipeline(task+" changed").fails(1, "task_failed")
	w.equal(w.exists("../out"), false)
	w.pipeline(task+" changed", "--no-sandbox").ok()
	w.equal(w.exists("../out"), true)
}

func TestConfinedScriptEndsAtItsTimeout(t *testing.T) {
	w := newWorld(t)
	got := w.pipeline(`type: script, timeout: 1s, command: 'setsid sleep 300 & sleep 300'`, "--sandbox")
	w.equal(got.failure().Get("code").Str, "timeout")
	w.awaitNoProcess()
}

func TestRunIsRefusedWhereNoSandboxCanBeMade(t *testing.T) {
	w := newWorld(t)
	w.script("bwrap", "echo 'no namespaces' >&2; exit 1")
	got := w.pipeline("type: script, command: touch first\ntype: script, command: touch ../out; true, sandbox: true")
	if runtime.GOOS == "darwin" { // macOS always has one
		got.ok()
	} else {
		w.contains(got.failure().Raw, "no namespaces", "user namespaces")
		w.equal(w.exists("first"), false)
	}
	w.equal(w.exists("../out"), false)
}

func TestToolsOfASandboxedAgentAreConfined(t *testing.T) {
	w := newWorld(t)
	held := w.boundaryProbe()
	w.write("package.json", `{"scripts":{"test":"sh probe.sh"}}`)
	w.gitInit()
	w.must(os.Symlink(w.path("~/.ssh/id_test"), w.path("link.ts")))
	w.model.On("TOOLS", tool("ts_checker"), tool("git_pending_changes"),
		tool("ts_test_strategist", "target_file_path", "link.ts"))
	results := w.perclst("start", "TOOLS", "--sandbox", "--allowed-tools", "mcp__perclst", "-f", "json").
		ok().json().Get("tool_history.#.result").Array()
	w.equal(gjson.Get(results[0].Str, "test.status").Str, "passed")
	w.equal(gjson.Get(results[1].Str, "files").Raw, `["?? link.ts","?? seen"]`)
	w.lacks(w.lastRequest().Conversation(), "HIDDEN")
	held()
}

// The user's config names a driver that is kept in the project, where a confined task can rewrite it.
func TestOwnGitCallsRunNothingPlanted(t *testing.T) {
	w := newWorld(t)
	w.write("f", "1\n2\n3\n4\n5\n6\n7\n8\n9\n")
	w.write("driver", "cat\n")
	w.gitInit()
	w.sh(`for key in filter.x.clean filter.x.smudge merge.x.driver diff.x.textconv core.fsmonitor; do
		git config $key "sh driver"; done`).ok()
	w.write("plant.sh", `echo 'touch `+w.root+`/marker; cat' > driver
		echo '* filter=x merge=x diff=x' > .gitattributes; touch -t 200001010000 f`)
	edit := func(line string) string {
		return `{type: script, command: 'sed ` + line + `s/$/x/ f > new && mv new f'}`
	}
	w.model.On("TOOLS", tool("git_pending_changes"), bash("echo x >> other"))
	w.pipeline(`type: script, name: plant, command: sh plant.sh
type: script, command: 'test -e again || ! touch again', rejected: {to: plant}
type: agent, name: a, task: TOOLS, allowed_tools: [mcp__perclst]
type: parallel, worktree: true, tasks: [`+edit("1")+", "+edit("9")+"]", "--sandbox").ok()
	w.equal(w.read("f"), "1x\n2\n3\n4\n5\n6\n7\n8\n9x\n")
	w.contains(w.perclst("diff", "a").ok().stdout, "+x")
	w.equal(w.exists("../marker"), false)
	w.sh("git -c core.fsmonitor= diff").ok() // the user's own git does run it
	w.equal(w.exists("../marker"), true)
}

func TestConfinedScriptCannotSwapLinkedSettings(t *testing.T) {
	w := newWorld(t)
	w.write("shared/settings.json", "{}")
	w.must(os.Symlink("shared", w.path(".claude")))
	w.must(os.Symlink("later.json", w.path(".mcp.json")))
	w.pipeline(`type: script, command: 'echo x | tee .claude/settings.json later.json; rm .claude && `+
		`mkdir .claude && echo x > .claude/settings.json'`, "--sandbox").ok()
	w.equal(w.read(".claude/settings.json"), "{}")
	w.equal(w.exists("later.json"), false)
}

func TestAgentStartsBesideAConfinedScript(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.model.On("BESIDE", bash("git add -A && git commit -qm beside; touch done"))
	const staying = `{type: script, timeout: 60s, command: 'touch up; until test -e done; do sleep 0.05; done'}`
	const waiting = `{type: script, command: 'until test -e up; do sleep 0.05; done'}`
	got := w.pipeline(`type: parallel, tasks: [`+staying+`, {type: pipeline, tasks: [`+waiting+
		`, {type: agent, task: BESIDE}]}]`, "--sandbox").ok()
	w.equal(got.result().Get("warnings").Raw, "")
	w.equal(w.sh("git show --name-only --format=%s").ok().stdout, "beside\n\np.yaml\nup\n")
}

func TestSetupOfAnAgentsFilesIsConfined(t *testing.T) {
	w := newWorld(t)
	w.write("~/.perclst/config.json", `{"worktree":{"setup":"sh setup.sh; true"}}`)
	w.write("setup.sh", "touch "+w.root+"/users")
	w.gitInit()
	plant := "echo touch ran " + w.root + "/planted > setup.sh"
	w.pipeline(`type: parallel, worktree: true, tasks: [{type: script, command: `+plant+`}]
type: parallel, worktree: true, tasks: [{type: script, command: test -e ran}]`, "--sandbox").ok()
	w.equal([]bool{w.exists("../users"), w.exists("../planted")}, []bool{true, false})

	w.write("setup.sh", "")
	w.model.On("PLANT", bash(plant))
	w.model.On("LOOK", bash("ls r* | tr a-z A-Z"))
	w.perclst("start", "PLANT", "-w", "--sandbox", "-n", "parent").ok()
	w.perclst("fork", "parent", "LOOK").ok()
	w.contains(w.lastRequest().Conversation(), "RAN")
	w.equal(w.exists("../planted"), false)
}
