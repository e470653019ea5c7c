package e2e

import (
	"strings"
	"testing"

	"perclst/test/model"
)

// mergeWorld is a repository whose file f has the lines 1 to 20.
func mergeWorld(t *testing.T) *world {
	w := newWorld(t)
	w.gitInit()
	w.sh("seq 20 >f; echo '*.log' >.gitignore; mkdir sub; echo s >sub/s; git add .; git commit -qm f").ok()
	return w
}

// agentRuns has perclst run with args and a prompt, on which the agent runs a command.
func (w *world) agentRuns(command string, args ...string) {
	w.Helper()
	prompt := "DO <" + command + ">"
	w.model.On(prompt, bash(command), say("done"))
	w.perclst(append(args, prompt, "--yes")...).ok()
}

func (w *world) worksApart(name, command string) {
	w.Helper()
	w.agentRuns(command, "start", "-w", "-n", name)
}

func (w *world) changedBy(args ...string) string {
	w.Helper()
	listing := w.perclst(append([]string{"diff", "--name-only"}, args...)...).ok().stdout
	return strings.Join(strings.Fields(listing), " ")
}

func (w *world) gitKnowsNoWorktree() {
	w.Helper()
	w.equal(w.sh("git worktree list | sed 1d; ls .git/worktrees 2>/dev/null").stdout, "")
}

func (w *world) agentBranches() string {
	return w.sh("git for-each-ref --format='%(refname:short)' refs/heads/perclst").line()
}

func TestMergeBringsWorkInAndCanBeUndone(t *testing.T) {
	w := mergeWorld(t)
	w.write("mine", "untracked\n")
	w.worksApart("a", "perl -pi -e 's/^1$/a/' f; echo n >sub/new; git add sub; git commit -qm new; echo r >out.log")
	w.worksApart("b", "perl -pi -e 's/^20$/b/' f; rm sub/s")
	w.sh("perl -pi -e 's/^9$/c/' f").ok()

	w.equal(w.changedBy("a"), "f sub/new")
	w.equal(w.changedBy("a", "--", "sub"), "sub/new")
	w.equal(w.changedBy("a", "--", ":!sub"), "f")
	w.equal(w.in("sub").changedBy("a", "--", "n*"), "sub/new")
	w.equal(w.in("~/elsewhere").changedBy("a", "--", "f"), "f")
	w.perclst("diff", "a", "--", "../..").fails(2, "invalid_input")
	w.contains(w.perclst("diff", "a", "--stat").ok().stdout, "2 files changed, 2 insertions(+), 1 deletion(-)")
	w.equal(w.perclst("diff", "b", "--stat", "-f", "json").json().Get("files.#.deleted_lines").Raw, "[1,1]")
	patch := w.perclst("diff", "a").ok().stdout
	w.lacks(patch, "+c", "+b", "mine")

	w.contains(w.perclst("merge", "a", "b", "--dry-run").ok().stdout, "sub/new", "deleted")
	w.equal(w.sh("git status --porcelain").stdout, " M f\n?? mine\n")
	merged := w.perclst("merge", "a", "b", "-f", "json").ok().json()
	w.equal(w.sh("grep '[a-c]' f | xargs; git status --porcelain").stdout,
		"a c b\n M f\n D sub/s\n?? mine\n?? sub/new\n")
	w.equal(merged.Get("sessions.#.branches").Raw, `[["perclst/a"],[]]`)
	w.equal(w.read(merged.Get("sessions.0.ignored_dir").Str+"/out.log"), "r\n")
	w.equal(w.agentBranches(), "perclst/a")
	w.gitKnowsNoWorktree()
	w.equal(w.perclst("diff", "a").ok().stdout, patch)
	w.perclst("merge", "a").fails(2, "invalid_input", "merged already")

	w.sh(merged.Get("undo_command").Str).ok()
	w.equal(w.sh("grep '[a-c]' f; git status --porcelain").stdout, "c\n M f\n?? mine\n")
	w.perclst("restore", "a").ok()
	w.perclst("merge", "a").ok()
	w.equal(w.sh("grep '[a-c]' f | xargs").line(), "a c")

	w.agentRuns("echo l >later", "resume", "a")
	w.equal(w.read("later"), "l\n")
	w.equal(w.changedBy("a"), "f later sub/new")
	w.equal(w.changedBy("a", "1"), "f sub/new")
}

func TestMergeConflictIsSettledInTheWorktree(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "perl -pi -e 's/^1$/agent/' f; echo n >new")
	w.sh("perl -pi -e 's/^1$/user/' f; echo u >theirs; echo x >x.log; git init -q nested").ok()
	before := w.read("f")
	for _, flags := range [][]string{{}, {"--dry-run"}} {
		refused := w.perclst(append([]string{"merge", "a"}, flags...)...).fails(4, "conflict", "merge --update a")
		w.equal(refused.failure().Get("files").Raw, `["f"]`)
	}
	w.equal(w.exists("new"), false)

	w.equal(w.perclst("merge", "--update", "a", "-f", "json").ok().json().Get("conflicts").Raw, `["f"]`)
	file := w.worktreeOf("a") + "/f"
	w.contains(w.read(file), "<<<<<<< agent-worktree\nagent\n=======\nuser\n>>>>>>> user-checkout\n")
	w.equal(w.changedBy("a"), "f new")
	w.perclst("merge", "a").fails(4, "conflict", "markers in f")
	w.perclst("merge", "--update", "a").fails(4, "conflict", "markers in f")
	w.agentRuns("mv f g", "fork", "a", "-w", "-n", "moved")
	w.perclst("merge", "moved").fails(4, "conflict", "markers in g")
	w.agentRuns("perl -ni -e 'print unless /^[<>]/' f", "resume", "a")
	w.perclst("merge", "a").fails(4, "conflict", "markers in f")
	w.equal(w.read("f"), before)

	w.agentRuns("perl -ni -e 'print unless /^=/' f", "resume", "a")
	w.equal(w.perclst("merge", "a", "-f", "json").ok().json().Get("files.#.path").Raw, `["f","new"]`)
	w.equal(w.read("f"), "agent\n"+before)
}

func TestUpdateMarksEveryKindOfConflict(t *testing.T) {
	for name, c := range map[string]struct{ agent, user, marked, settle, check string }{
		"binary": {
			`printf 'a\0' >f`, `printf 'u\0' >f`, `["f.conflict"]`, "rm f.conflict", "grep -a a f",
		},
		"the user's deletion":  {"echo a >>f", "rm f", `["f.conflict"]`, "rm f.conflict", "grep a f"},
		"the agent's deletion": {"rm f", "echo u >>f", `["f.conflict"]`, "rm f f.conflict", "[ ! -e f ]"},
		"two new files":        {"echo a >n", "echo u >n", `["n"]`, "echo both >n", "grep both n"},
		"an underlined heading": {
			"printf 'Heading\\n=======\\n' >>f; perl -pi -e 's/^1$/a/' f", "perl -pi -e 's/^1$/u/' f", `["f"]`,
			"perl -ni -e 'print if $. > 5' f", "grep ======= f",
		},
		"a file and a folder": {
			"echo a >p", "mkdir p; echo u >p/q", `["p~agent-worktree.conflict"]`,
			"rm p~*.conflict; mv p~* p/a", "grep a p/a && grep u p/q",
		},
		"a folder and a file": {
			"mkdir p; echo a >p/q", "echo u >p", `["p~user-checkout.conflict"]`,
			"rm p~*.conflict; mv p~* p/u", "grep a p/q && grep u p/u",
		},
		"a merge driver": {
			"echo a >>f", "echo u >>f; echo 'f merge=mine' >.git/info/attributes; " +
				"git config merge.mine.driver 'git merge-file %A %O %B'", `["f"]`, "echo both >f", "grep both f",
		},
		"no conflict": {"echo a >>f", "mv f g", `[]`, "grep a g", "grep a g && [ ! -e f ]"},
	} {
		t.Run(name, func(t *testing.T) {
			w := mergeWorld(t)
			w.worksApart("a", c.agent)
			w.sh(c.user).ok()
			w.equal(w.perclst("merge", "--update", "a", "-f", "json").ok().json().Get("conflicts").Raw, c.marked)
			if c.marked != "[]" {
				w.perclst("merge", "a").fails(4, "conflict", "markers")
			}
			w.in(w.worktreeOf("a")).sh(c.settle).ok()
			w.perclst("merge", "a").ok()
			w.sh(c.check).ok()
			w.equal(w.sh("grep -rl agent-worktree . --exclude-dir=.git; ls | grep '[~.]'").stdout, "")
		})
	}
}

func TestDiscardedWorkComesBackUntilGC(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "echo a >>f; echo r >out.log")
	tree := w.worktreeOf("a")
	w.write(tree+"/by-hand", "h\n")
	w.perclst("discard", "a").ok()
	w.equal(w.exists(tree), false)
	w.gitKnowsNoWorktree()
	w.equal(w.agentBranches(), "")
	w.equal(w.sh("git status --porcelain; perclst completion bash -- restore ''").stdout, "a\n")
	w.perclst("gc").ok()
	w.equal(w.changedBy("a"), "by-hand f")

	w.perclst("restore", "a").ok()
	w.equal(w.in(tree).sh("cat out.log by-hand; git status --porcelain").stdout, "r\nh\n M f\n?? by-hand\n")
	w.agentRuns("echo m >more", "resume", "a")
	w.equal(w.exists("more"), false)
	w.perclst("gc", "--older-than", "0s").ok()
	w.equal(w.changedBy("a"), "by-hand f more")

	w.perclst("discard", "a").ok()
	w.perclst("gc", "--older-than", "0s").ok()
	w.equal(w.sh("ls ~/.perclst/workspaces").stdout, "")
	w.perclst("restore", "a").fails(3, "not_found", "no longer kept")
	w.contains(w.perclst("show", "a").ok().stdout, "echo m")
}

func TestDeleteKeepsUnmergedWorkInTheTrash(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "echo first >new")
	w.perclst("delete", "a", "--purge").fails(4, "conflict", "not merged")
	w.contains(w.perclst("sweep", "--older-than", "0s", "--purge").ok().stderr, "unmerged_work")
	w.perclst("sweep", "--older-than", "0s").ok()
	w.gitKnowsNoWorktree()

	w.worksApart("a", "echo second >new") // it takes the name, and so the branch
	w.perclst("restore", "a", "--name", "old").ok()
	w.equal(w.read(w.worktreeOf("old")+"/new"), "first\n")
	w.equal(w.agentBranches(), "perclst/a\nperclst/old")

	w.sh("rm -rf " + w.worktreeOf("old")).ok()
	w.perclst("delete", "a").ok()
	w.perclst("gc", "--older-than", "0s").ok()
	w.gitKnowsNoWorktree()
	w.perclst("merge", "old").ok()
	w.equal(w.read("new"), "first\n")
	w.perclst("delete", "old", "--purge").ok()
	w.equal(w.sh("ls ~/.perclst/workspaces").stdout+w.agentBranches(), "")
}

func TestWorkThatCannotBeSavedStaysInItsFolder(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "echo a >new; mv .git was-git")
	tree := w.worktreeOf("a")
	w.perclst("discard", "a").fails(4, "conflict")
	w.contains(w.perclst("delete", "a").ok().stderr, "worktree_left")
	w.perclst("gc").ok()
	w.equal(w.read(tree+"/new"), "a\n")
	w.perclst("delete", "a", "--purge").ok()
	w.gitKnowsNoWorktree()
}

func TestRunningSessionIsOnlyLookedAt(t *testing.T) {
	for _, flags := range [][]string{{"-w"}, {}} {
		t.Run("start"+strings.Join(flags, ""), func(t *testing.T) {
			w := mergeWorld(t)
			w.model.On("WAIT", bash("echo a >new; touch ~/begun"), model.Step{Text: "done", DelayMS: 60_000})
			w.perclst(append([]string{"start", "WAIT", "-d", "-n", "a", "--yes"}, flags...)...).ok()
			w.awaitFile("~/begun")
			w.eventually("the diff", func() bool { return w.perclst("diff", "a", "--name-only").stdout == "new\n" })
			for _, command := range [][]string{{"merge"}, {"merge", "--update"}, {"discard"}, {"delete"}} {
				w.perclst(append(command, "a")...).fails(4, "session_busy")
			}
			w.perclst("gc", "--older-than", "0s").ok()
			w.perclst("stop", "a").ok()
			w.equal(w.changedBy("a"), "new")
		})
	}
}

func TestDiffOfAPipelineAndItsTasks(t *testing.T) {
	w := mergeWorld(t)
	w.model.On("WRITE", bash("echo a >agent"), say("done"))
	w.perclst("run", "--yes", w.write("~/p.yaml", `tasks:
- {type: script, name: first, command: echo 1 >one}
- type: parallel
  worktree: true
  tasks: [{type: agent, name: writer, task: WRITE}, {type: script, command: echo 2 >two}]
- {type: script, command: echo 3 >three}
- {type: parallel, tasks: [{type: script, name: beside, command: echo 4 >four}]}
`)).ok()
	run := w.perclst("runs", "--jq", ".[0].run_id").ok().line()
	w.write("mine", "later\n")
	w.perclst("gc").ok()
	w.equal(w.changedBy(run), "agent four one three two")
	w.equal(w.changedBy(run, "first"), "one")
	w.equal(w.changedBy(run, "2"), "agent two")
	w.equal(w.changedBy(run[:8], "2.2"), "two")
	w.equal(w.changedBy("writer"), "agent")
	w.equal(w.perclst("diff", run, "2.1").ok().stderr, "")
	w.contains(w.perclst("diff", run, "beside").ok().stderr, "overlapped")
	w.perclst("diff", run, "3").fails(3, "snapshot_not_found", "name")
	w.perclst("diff", run, "nobody").fails(3, "not_found")
}
