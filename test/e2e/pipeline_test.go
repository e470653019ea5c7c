package e2e

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"perclst/test/model"
)

// pipeline writes p.yaml with one task for each line of YAML flow fields, and runs it.
func (w *world) pipeline(tasks string, flags ...string) outcome {
	w.write("p.yaml", "tasks:\n- {"+strings.ReplaceAll(tasks, "\n", "}\n- {")+"}\n")
	return w.perclst(append([]string{"run", "p.yaml", "-f", "json"}, flags...)...)
}

func (o outcome) result() gjson.Result { return o.events().Get("@reverse.0") }

func (o outcome) attempts() string { return o.result().Get("tasks.#.attempts").Raw }

func example(name string) string { return repo + "/examples/pipelines/" + name + ".yaml" }

func verdict(approved bool, feedback string) model.Step {
	return calls(call("StructuredOutput", "approved", approved, "feedback", feedback))
}

func TestCoreExampleUntilTestsPass(t *testing.T) {
	w := newWorld(t)
	w.write("secret.txt", "THE-SECRET")
	w.model.On("GOAL", calls(writeCall(w.path("answer"), "41")), say("first try"))
	w.model.On("[Retry 1]", calls(readCall(w.path("answer"))), calls(writeCall(w.path("answer"), "42")), say("fixed"))
	args := []string{"run", example("until-tests-pass"), "--var", "goal=GOAL", "--var",
		"test=echo /clear @secret.txt; seq 100000; grep 42 answer"}
	w.contains(w.perclst(args...).ok().stdout, "[1] ● Write(", "✗ tests · exit status 1",
		"back to implementer: retry 1 of 5", "✓ tests · 2 attempts", "completed")
	seen := w.lastRequest().Conversation()
	w.contains(seen, "first try", `sh -c "$PERCLST_VAR_test"`, "/clear @secret.txt\n1\n2", "bytes left out",
		"\n100000\n", "Find the cause", ".log")
	w.lacks(seen, "THE-SECRET", "\n50000\n", "change your approach")

	w.model.On("GOAL", say("nothing to do"))
	w.equal(w.perclst(append(args, "--output-only")...).ok().stdout, "nothing to do")
	w.contains(w.lastRequest().Conversation(), "fixed")
	w.equal(w.record("implementer").Get("allowed_tools").String(), "") // they ended with the task
	w.in("../other").perclst("run", example("until-tests-pass"), "--var", "goal=GOAL", "--var", "test=true").ok()
	w.lacks(w.lastRequest().Conversation(), "fixed")
}

func TestExampleImplementAndReview(t *testing.T) {
	w := newWorld(t)
	w.model.On("GOAL", say("DRAFT"))
	w.model.On("[Retry 1]", say("FINAL"))
	w.model.On("says:\nDRAFT", verdict(false, "ADD-TESTS"))
	w.model.On("says:\nFINAL", verdict(true, ""))
	got := w.perclst("run", example("implement-and-review"), "--var", "goal=GOAL", "-f", "json").ok()
	w.equal(got.result().Get("[type,status,content,tasks.#.attempts]").Raw, `["result","completed","FINAL",[2,2]]`)
	w.contains(w.perclst("show", "implementer").ok().stdout, "ADD-TESTS")

	w.model.On("says:", say("Looks fine to me."))
	w.perclst("run", example("implement-and-review"), "--var", "goal=GOAL").fails(1, "agent_failed", "reviewer")
}

func TestCoreReviewerRejectsByWritingAFile(t *testing.T) {
	w := newWorld(t)
	file := w.write(".claude/tmp/ng", "STALE")
	tasks := "type: agent, name: a, task: WORK\n" +
		`type: agent, task: "REVIEW\nng_output_path: .claude/tmp/ng", rejected: {to: a}`
	w.equal(w.pipeline(tasks).ok().attempts(), "[1,1]")

	w.model.On("REVIEW", calls(readCall(file)), calls(writeCall(file, "NOT-GOOD")))
	w.equal(w.pipeline(tasks).fails(1, "retries_exhausted", "NOT-GOOD").attempts(), "[2,2]")
	w.equal(w.read(file), "NOT-GOOD")

	w.model.On("REVIEW", calls(writeCall(w.path(".claude/tmp/other"), "x")))
	w.pipeline(tasks, "--fresh").fails(5, "permission_required", "task 2", "p.yaml, line 3 the allowed_tools")
	w.model.On("REVIEW", bash("false && echo BAD >.claude/tmp/ng"))
	w.pipeline(tasks, "--yes").fails(1, "agent_failed", "no verdict")
	w.model.On("REVIEW", calls(writeCall(file, "BLOCKED")))
	w.pipeline(tasks+", disallowed_tools: [Write]").fails(1, "agent_failed", "no verdict")
}

func TestRetryRunsEverythingFromItsTarget(t *testing.T) {
	w := newWorld(t)
	got := w.pipeline(`type: script, command: echo before >>trace
type: pipeline, name: g, done: true, tasks: [{type: script, command: echo in >>trace}, ` +
		`{type: agent, task: FIRST}, {type: agent, task: SECOND}]
type: script, command: echo between >>trace
type: script, command: "test $(wc -l <trace) -gt 5", rejected: {to: g, max_retries: 3}`).ok()
	w.equal(strings.Fields(w.read("trace")), []string{"before", "between", "in", "between", "in", "between"})
	w.equal(got.attempts(), "[1,2,2,2,2,3,3]")
	requests := w.model.Requests()
	w.contains(requests[2].Conversation(), "FIRST\n\n[Retry 1]", "FIRST\n\n[Retry 2]", "change your approach")
	w.lacks(requests[3].Conversation(), "[Retry")
}

func TestWhatStopsARun(t *testing.T) {
	w := newWorld(t).with("CLAUDE_CODE_MAX_RETRIES=0")
	const first, last = "type: script, name: a, command: 'true'\n", "\ntype: script, command: touch ../reached"
	w.model.On("REFUSED", model.Step{Status: 401, ErrorType: "authentication_error"})
	for _, c := range []struct {
		task, code, attempts string
		exit                 int
	}{
		{"type: script, name: x, command: exit 3", "task_failed", "[1,1,0]", 1},
		{"type: script, name: x, command: kill -9 $$, allow_failure: true, rejected: {to: a}", "task_failed",
			"[1,1,0]", 1},
		{`type: script, name: x, command: "sh -c 'kill -ABRT $$'", allow_failure: true`, "task_failed", "[1,1,0]", 1},
		{"type: script, name: x, command: '(sleep 1000 &); sleep 1000', timeout: 0.2s", "timeout", "[1,1,0]", 6},
		{"type: script, name: x, command: 'false', rejected: {to: a}", "retries_exhausted", "[2,2,0]", 1},
		{"type: script, name: x, command: 'echo took 0.$$s; false', rejected: {to: a, max_retries: 9}", "no_progress",
			"[3,3,0]", 1},
		{"type: script, name: x, command: 'echo $$ >file; false', rejected: {to: a, max_retries: 4}",
			"retries_exhausted", "[5,5,0]", 1},
		{"type: agent, name: x, task: REFUSED", "auth_failed", "[1,1,0]", 8},
		{"type: parallel, tasks: [{type: script, command: sleep 1000}, {type: script, name: x, " +
			"command: sleep 0.2; false}]", "task_failed", "[1,1,1,1,0]", 1},
	} {
		got := w.pipeline(first+c.task+last, "--fresh").fails(c.exit, c.code, "(x)")
		w.equal([]any{got.result().Get("status").Str, got.attempts(), w.exists("../reached")},
			[]any{"failed", c.attempts, false})
		w.awaitNoProcess()
	}
	w.equal(w.pipeline("type: script, command: 'false', allow_failure: true"+
		last).ok().result().Get("tasks.#.status").Raw, `["failed","completed"]`)
	w.pipeline("type: script, command: touch ran\ntype: agent, task: x, procedure: nope").fails(2, "invalid_pipeline",
		"p.yaml, line 3")
	w.pipeline("type: script, command: touch ran", "--dry-run").ok()
	w.equal(w.exists("ran"), false)
}

func TestScriptsGetValuesAsData(t *testing.T) {
	w := newWorld(t)
	w.model.On("ASK", say("$(touch pwned)"))
	w.write("sub/child.json", `{"tasks":[{"type":"script","command":"printf '%s|' \"$PERCLST_VAR_x\" | cat - `+
		`\"$PERCLST_OUTPUTS/a\" >got"}]}`)
	w.feed("tasks: [{type: agent, name: a, task: ASK}, {type: child, path: sub/child.json}]", "perclst", "run", "-",
		"--var", "x='; touch pwned").ok()
	w.equal([]any{w.read("got"), w.exists("pwned")}, []any{"'; touch pwned|$(touch pwned)", false})
}

func TestUnfinishedRunsContinue(t *testing.T) {
	w := newWorld(t)
	tasks := `type: script, command: echo one >>trace
type: script, name: gate, command: "touch begun; test -e fail && exit 1; (sleep 1000 &); ` +
		`until [ -e go ]; do sleep 0.05; done; echo two >>trace"`
	w.write("fail", "")
	id := w.pipeline(tasks).fails(1, "task_failed").result().Get("run_id").Str
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		w.sh("rm -f fail begun").ok()
		running := w.begin("", "perclst", "run", "p.yaml")
		w.awaitFile("begun")
		w.perclst("run", "./p.yaml", "--fresh").fails(4, "session_busy", "already running")
		w.must(running.cmd.Process.Signal(signal))
		w.contains(running.wait().stderr, "Continuing run "+id[:8]+" at task 2 (gate)")
		w.awaitNoProcess()
		w.equal(w.perclst("runs", id[:8], "--jq", "[.status, .tasks[].status]").ok().line(),
			`["interrupted","completed","interrupted"]`)
	}
	w.write("go", "")
	w.equal(w.pipeline(tasks).ok().attempts(), "[1,4]")
	w.equal(w.pipeline(tasks).ok().attempts(), "[1,1]")
	w.write("fail", "")
	w.pipeline(tasks).exits(1)
	w.equal(w.pipeline(tasks, "--fresh").attempts(), "[1,1]")
	w.equal(w.pipeline(tasks+", timeout: 1h").attempts(), "[1,2]")
	w.contains(w.pipeline(tasks, "--var", "a=b").stderr, "starting over")
	w.equal(strings.Fields(w.read("trace")), []string{"one", "two", "one", "two", "one", "one", "one"})
	w.contains(w.perclst("runs", id).ok().stdout, "2\tgate\tcompleted\t4\t", "2-4.log")
	w.perclst("gc", "--older-than", "0s").ok()
	w.equal(w.perclst("runs").ok().stdout, "")
}

func TestParallelTasksRunAtOnceUpToJobs(t *testing.T) {
	w := newWorld(t)
	meet := `{type: script, command: "touch A; until [ -e B ]; do sleep 0.02; done"}`
	w.pipeline("type: parallel, tasks: [" + meet + "," + strings.NewReplacer("A", "B", "B", "A").Replace(meet) +
		"]").ok()
	alone := `{type: script, command: "mkdir lock && sleep 0.1 && rmdir lock"}`
	w.pipeline("type: parallel, tasks: ["+alone+", {type: parallel, tasks: ["+alone+","+alone+"]}]", "--jobs", "1").ok()
}

func TestCoreExampleParallelWorktrees(t *testing.T) {
	w := newWorld(t)
	w.write("README.md", "old\n")
	w.gitInit()
	w.sh("echo staged >staged && git add staged && echo dirty >untracked").ok()
	state := "git rev-parse HEAD; cksum .git/index; git branch --list; git worktree list | wc -l"
	before := w.sh(state).stdout
	w.model.On("README.md up to date", calls(readCall("README.md")), calls(writeCall("README.md", "new\n")))
	w.model.On("Add tests", calls(readCall("untracked")), calls(writeCall("a_test.go", "test\n")), say("TESTS-ADDED"))
	w = w.with("GIT_OPTIONAL_LOCKS=0")
	w.contains(w.perclst("run", example("parallel-worktrees")).ok().stdout, " M README.md", "A  staged", "?? a_test.go",
		"?? untracked", "dirty")
	w.equal(w.sh(state).stdout, before)
	w.model.On("Add tests", say("again"))
	w.perclst("run", example("parallel-worktrees")).ok()
	w.contains(w.ask("tests", "and at home").Conversation(), "TESTS-ADDED", "again")
}

func TestWorktreeConflictKeepsEveryWorktree(t *testing.T) {
	w := newWorld(t)
	w.write("shared", "base\n")
	w.gitInit()
	tasks := "type: parallel, worktree: true, tasks: [{type: script, command: echo a >shared; touch a}, " +
		"{type: script, name: b, command: echo b >shared; touch b}]"
	got := w.pipeline(tasks).fails(4, "conflict", "(b) conflict in shared")
	w.equal([]any{w.read("shared"), w.exists("a")}, []any{"base\n", false})
	w.equal(w.sh("cat ~/.perclst/worktrees/*/*/shared").stdout, "a\nb\n")

	_, folders, _ := strings.Cut(got.failure().Get("hint").Str, "that you want in ")
	w.write(strings.Fields(folders)[0]+"/shared", "a\n")
	w.equal(w.pipeline(tasks).ok().attempts(), "[2,1,1]")
	w.equal([]any{w.read("shared"), w.exists("a"), w.exists("b")}, []any{"a\n", true, true})
}

func TestLiveView(t *testing.T) {
	w := newWorld(t).with("NO_COLOR=1")
	w.model.On("CUE", bash("touch made"))
	w.write("p.yaml", "tasks: [{type: agent, name: asker, task: CUE}, {type: script, name: counter, "+
		"command: seq 500; sleep 1000}]")
	term := w.terminal("trap : INT; stty -g >before; perclst run p.yaml; code=$?; stty -g >after; exit $code")
	w.contains(term.answer("y"), "0 of 2 tasks", "Task 1 (asker) wants to use Bash")
	term.expect("500\x1b[J")
	term.send("\x1b[5~\x1b[A")
	term.expect("21 lines back")
	term.expect("479\x1b[J")
	term.send("\x03")
	w.contains(term.exits(130), "✓ asker", "$0.00", "✗ counter · interrupted")
	w.equal(w.read("after"), w.read("before"))
	w.awaitNoProcess()
}

func TestWorktreesDestroyNothing(t *testing.T) {
	w := newWorld(t)
	w.write(".gitignore", ".env\n")
	w.write(".env", "MINE")
	w.gitInit()
	const group = "type: parallel, worktree: true, tasks: [{type: script, command: %q}]"
	w.pipeline(fmt.Sprintf(group, ": >.gitignore; echo THEIRS >.env")).fails(4, "conflict", "conflict in .env")
	w.pipeline(fmt.Sprintf(group, "git init -q sub && cd sub && git commit -q --allow-empty -m x")).fails(4, "conflict",
		"sub is a submodule or a repository")
	w.contains(w.pipeline(fmt.Sprintf(group, "echo x >.env")).ok().stderr, "not brought back: .env")
	w.equal(w.read(".env"), "MINE")
}

func TestATaskHasOnlyTheToolsThatItsFileShows(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("touch made"))
	w.pipeline("type: agent, name: a, task: hi, allowed_tools: [Bash]\ntype: agent, name: a, task: CUE").fails(5,
		"permission_required", "task 2")
}
