package e2e

import (
	"runtime"
	"testing"
	"time"
)

func TestMergeRefusesWorkThatGitHoldsAside(t *testing.T) {
	const commit = "echo n >new; git add new; git commit -qm new; "
	for message, c := range map[string]struct{ leaves, settles string }{
		"stash@{0}":       {"echo n >new; git stash -uq", "git stash pop"},
		"not checked out": {commit + "git switch -q --detach HEAD~", "git switch perclst/a"},
		"of a rebase":     {commit + "git rebase -x false HEAD~", "git rebase --continue"},
		"conflict of git": {
			commit + "git switch -qc b HEAD~; echo b >new; git add new; git commit -qm b; git merge perclst/a",
			"echo n >new; git commit -qam both",
		},
	} {
		t.Run(message, func(t *testing.T) {
			w := mergeWorld(t)
			w.write("mine", "untracked\n")
			w.worksApart("a", c.leaves)
			w.perclst("merge", "a").fails(4, "conflict", message)
			w.perclst("merge", "--update", "a").fails(4, "conflict", message)
			w.sh(`cd "$(perclst resolve a --jq .worktree_path)" && ` + c.settles).ok()
			w.perclst("merge", "a").ok()
			w.equal(w.sh("cat mine new").stdout, "untracked\nn\n")
		})
	}
}

func TestMergeNamesABranchThatTheAgentLeft(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "git switch -qc feature; echo n >new; git add new; git commit -qm new; git switch -q -")
	w.contains(w.perclst("merge", "a").ok().stderr, "branch_not_merged", "feature")
}

func TestMergeKeepsYourChangesThatTheAgentCleanedAway(t *testing.T) {
	w := mergeWorld(t)
	w.sh("echo m >mine; echo m >>f; echo d >draft").ok()
	w.worksApart("a", "mv draft final; git clean -e final -fdq; git reset -q --hard; echo n >new; rm sub/s; mkdir "+
		"-p empty.log/inner")
	refused := w.perclst("merge", "a").fails(4, "conflict", "uncommitted")
	w.equal(refused.failure().Get("files").Raw, `["f","mine"]`)
	w.equal([]bool{w.exists("mine"), w.exists("new")}, []bool{true, false})
	w.lacks(w.perclst("merge", "a", "--force").ok().stderr, "ignored_files")
	w.equal([]bool{w.exists("mine"), w.exists("new")}, []bool{false, true})
}

func TestMergeSeesAResetThroughConvertedLineEnds(t *testing.T) {
	w := mergeWorld(t)
	w.sh(`echo '*.bat eol=crlf' >.gitattributes; printf 'a\r\n' | tee mine.bat >theirs.bat`).ok()
	w.sh(`git add .; git commit -qm bat; printf 'mine\r\n' >>mine.bat`).ok()
	w.worksApart("a", `git reset -q --hard; printf 'b\r\n' >>theirs.bat`)
	refused := w.perclst("merge", "a").fails(4, "conflict", "uncommitted")
	w.equal(refused.failure().Get("files").Raw, `["mine.bat"]`)
	w.equal(w.read("mine.bat"), "a\r\nmine\r\n")
}

func TestMergesAtOnceTakeTurns(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "perl -pi -e 's/^1$/a/' f")
	w.worksApart("b", "perl -pi -e 's/^9$/b/' f")
	first := w.begin("", "perclst", "merge", "a")
	w.perclst("merge", "b").ok()
	first.wait().ok()
	w.equal(w.sh("grep '[ab]' f | xargs").line(), "a b")
}

func TestRestoreBringsBackWhatGitHasPruned(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "echo c >c; git add c; git commit -qm c; "+
		"echo staged >new; git add new; echo later >new; git rm -q sub/s; echo u >u")
	w.perclst("discard", "a").ok()
	w.sh("git branch -D perclst/a && git commit -q --amend -m other && git reflog expire --expire=now --all && " +
		"git gc -q --prune=now && perclst gc && perclst restore a").ok()
	found := w.sh(`cd "$(perclst resolve a --jq .worktree_path)" && git status --porcelain && git show :new`)
	w.equal(found.ok().stdout, "AM new\nD  sub/s\n?? c\n?? u\nstaged\n")
}

func TestExportAndPurgeLoseNoWork(t *testing.T) {
	w := mergeWorld(t)
	w.worksApart("a", "echo n >new")
	w.worksApart("b", "echo r >report.log")
	w.contains(w.perclst("export", "a", "-o", "../a.tar").ok().stderr, "unmerged_work", "perclst diff a")
	w.perclst("delete", "a", "--purge").fails(4, "conflict")
	w.perclst("delete", "b", "--purge").fails(4, "conflict", "report.log")
	w.sh("perclst discard b && perclst delete b --purge").ok()
}

// killWhen runs perclst and kills it at a moment. It reports false if perclst had finished, as on a busy machine.
func (w *world) killWhen(moment func() bool, args ...string) bool {
	run := w.begin("", "perclst", args...)
	for deadline := time.Now().Add(patience); !moment() && time.Now().Before(deadline); {
		runtime.Gosched()
	}
	_ = run.cmd.Process.Kill()
	killed := run.wait().exit != 0
	w.awaitNoProcess()
	return killed
}

func TestAKilledUpdateDiscardOrMergeIsFinished(t *testing.T) {
	w := mergeWorld(t)
	w.sh("mkdir many; for n in $(seq 300); do seq -f $n-%g 20 >many/$n; done; git add .; git commit -qm many").ok()
	w.worksApart("a", "perl -pi -e 's/-1$/-agent/' many/*; echo r >out.log")
	tree := w.perclst("resolve", "a", "--jq", ".worktree_path").line()
	w.sh("perl -pi -e 's/-20$/-user/' many/*; echo u >many/150-new; ln -s '" + tree + "' ../tree").ok()

	if w.killWhen(func() bool { return w.exists("../tree/many/150-new") }, "merge", "--update", "a") {
		w.perclst("merge", "--update", "a").ok()
	}
	w.equal(w.sh("cat ../tree/many/* | grep -c -e agent -e user").line(), "600")
	halfRemoved := func() bool { return !w.exists("../tree/many/1") }
	for _, command := range []string{"discard", "merge"} {
		if w.killWhen(halfRemoved, command, "a") {
			if again := w.perclst(command, "a"); again.exit != 0 {
				again.fails(2, "invalid_input", "already") // the kill came after the last step
			}
		}
		w.gitKnowsNoWorktree()
		w.perclst("restore", "a").ok()
		w.equal(w.read("../tree/out.log"), "r\n")
	}
	w.equal(w.sh("cat many/* | grep -c -e agent -e user; ls -A many | grep -c .").stdout, "600\n301\n")
}
