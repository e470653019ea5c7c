package e2e

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"perclst/lib/content"
)

// inWorktrees writes a pipeline that has a worktree for each command, and returns its path.
func (w *world) inWorktrees(commands ...string) string {
	var tasks []string
	for i, command := range commands {
		tasks = append(tasks, fmt.Sprintf(`{"type":"script","name":"job %d","command":%s}`, i+1, toJSON(command)))
	}
	return w.write("~/p.json", `{"tasks":[{"type":"parallel","worktree":true,"tasks":[`+strings.Join(tasks, ",")+`]}]}`)
}

func (w *world) runInWorktrees(commands ...string) outcome {
	return w.perclst("run", w.inWorktrees(commands...), "-f", "json", "--jobs", "1")
}

func (w *world) hasNoWorktree() {
	w.Helper()
	w.equal(w.sh("git worktree list | sed 1d; ls .git/worktrees ~/.perclst/worktrees/* 2>/dev/null").stdout, "")
}

func TestWorktreeMerges(t *testing.T) {
	const lines = "seq 20 >f; git add f; git commit -qm f; "
	// Without birth times, a chmod to the usual mode looks like a file that was saved anew, and so stays private.
	opened := "-rw-------"
	if content.MadeBefore(t.TempDir(), time.Now().Add(time.Hour)) {
		opened = "-rw-r--r--"
	}
	const sparse = "mkdir in out; echo i >in/i; echo o >out/o; git add .; git commit -qm s; git sparse-checkout set in"
	const submodule = "git init -q ~/lib; echo l >~/lib/l; git -C ~/lib add l; git -C ~/lib commit -qm l; " +
		"git -c protocol.file.allow=always submodule -q add ~/lib sub; git commit -qm sub"
	const update = "git -c protocol.file.allow=always submodule -q update --init"
	for name, c := range map[string]struct {
		setUp    string
		tasks    []string
		conflict string
		check    string // passes afterwards
	}{
		"two edits of a file and the user's": {
			setUp: lines,
			tasks: []string{"perl -pi -e 's/^1$/a/' f",
				`perl -pi -e 's/^20$/b/' f; cd "$ROOT"; perl -pi -e 's/^9$/c/' f`},
			check: `[ "$(grep '[a-c]' f | xargs)" = "a c b" ]`,
		},
		"a rename, then an edit": {
			setUp: lines,
			tasks: []string{"mv f g", "echo x >>f"},
			check: "grep x g && [ ! -e f ]",
		},
		"an edit, then a rename": {
			setUp: lines,
			tasks: []string{"echo x >>f", "mv f g"},
			check: "grep x g && [ ! -e f ]",
		},
		"the user's rename": {
			setUp: lines,
			tasks: []string{`echo x >>f; cd "$ROOT"; mv f g`},
			check: "grep x g && [ ! -e f ]",
		},
		"a deletion and an edit": {
			setUp:    lines,
			tasks:    []string{"rm f", "echo x >>f"},
			conflict: "in f",
			check:    "git diff --quiet",
		},
		"a file and a folder": {
			tasks:    []string{"touch p", "mkdir p; touch p/q"},
			conflict: "in p",
			check:    "[ ! -e p ]",
		},
		"a file becomes a folder": {setUp: lines, tasks: []string{"rm f; mkdir f; ln -s x f/l"}, check: "[ -L f/l ]"},
		"uncommitted changes": {
			setUp: lines + "echo x >>f; echo s >staged; git add staged; echo u >untracked",
			tasks: []string{`[ "$(git status --porcelain | xargs)" = "M f ?? staged ?? untracked" ]`},
		},
		"a clean index": {setUp: lines, tasks: []string{"git diff-index --quiet HEAD"}},
		"a lossy filter": {
			setUp: "echo 'n filter=strip' >.gitattributes; git config filter.strip.clean 'sed /^OUT/d'; " +
				`printf 'v1\nOUT\n' >n; git add .; git commit -qm n`,
			tasks: []string{"perl -pi -e s/v1/v2/ n; echo OUT2 >>n"}, check: `[ "$(xargs <n)" = "v2 OUT OUT2" ]`,
		},
		"line ends": {
			setUp: lines + "git config core.autocrlf true; git config core.safecrlf true",
			tasks: []string{`echo 21 >>f; printf 'a\r\nb\n' >mixed`},
			check: `seq 21 | cmp - f && printf 'a\r\nb\n' | cmp - mixed`,
		},
		"permissions": {
			setUp: lines + "chmod 600 f; git config core.filemode false",
			tasks: []string{"rm f; seq 21 >f; chmod 755 f; touch key; chmod 600 key"},
			check: "ls -l f | grep ^-rwx------ && ls -l key | grep ^-rw-------",
		},
		"a chmod that opens a file": {
			setUp: lines + "chmod 600 f; touch g; chmod 644 g",
			tasks: []string{"chmod 644 f; rm g; echo x >g; chmod 646 g"},
			check: "ls -l f | grep ^" + opened + " && ls -l g | grep ^-rw-r--rw-",
		},
		"a chmod and a rename": {
			setUp: lines + "seq 50 70 >g",
			tasks: []string{"chmod +x f; mv g g2", "mv f f2; chmod +x g"},
			check: "[ -x f2 -a -x g2 -a ! -e f -a ! -e g ]",
		},
		"a rename of a file that the user closed": {
			setUp: lines,
			tasks: []string{`mv f g; chmod 600 "$ROOT/f"`},
			check: "ls -l g | grep ^-rw-------",
		},
		"a chmod of a file that the user closed": {
			setUp: lines,
			tasks: []string{`chmod 666 f; chmod 600 "$ROOT/f"`},
			check: "ls -l f | grep ^-rw-------",
		},
		"an ignored file that is staged": {
			setUp: "mkdir node_modules; echo a >node_modules/patched; git add -f node_modules",
			tasks: []string{"echo b >>node_modules/patched; git diff --cached --quiet"},
			check: "grep b node_modules/patched",
		},
		"git init in a tracked folder": {
			setUp:    "mkdir -p a/b; touch a/b/c; git add a; git commit -qm a",
			tasks:    []string{"git init -q a"},
			conflict: "a is a submodule or a repository",
			check:    "ls ~/.perclst/worktrees/*/*/a/.git/HEAD",
		},
		"git's view of the copies": {
			setUp: lines + "git config index.version 4; echo a >same-size; echo a >mode; git add .; " +
				"git commit -qm more; echo b >same-size; chmod +x mode; touch -t 200001010000 *",
			tasks: []string{`[ "$(git diff-files --name-only | xargs)" = "mode same-size" ] && git fsck && ` +
				`perl -pi -e s/1/x/ f && ! git diff --quiet f`},
			check: "grep x f",
		},
		"index flags": {
			setUp: lines + "git config core.ignoreStat true; git update-index --skip-worktree f; echo mine >>f",
			tasks: []string{"git update-index --assume-unchanged .gitignore; echo x | tee -a .gitignore >>f"},
			check: "grep mine f && grep x f && grep x .gitignore",
		},
		"a file that becomes ignored": {
			setUp: lines + "echo mine >>f; echo u >u",
			tasks: []string{"git rm -qf --cached f; printf 'f\\nu\\n' >>.gitignore; echo x >>f"},
			check: "grep mine f && grep x f && grep u u",
		},
		"a link to node_modules": {
			setUp: "mkdir node_modules; touch node_modules/m",
			tasks: []string{`ln -s "$ROOT/node_modules" .; touch new`},
			check: "[ -e new -a -e node_modules/m -a ! -L node_modules ]",
		},
		"included files": {
			setUp: `printf '.env*\nconf/\n' >>.gitignore; printf '.env*\r\n!.env.no\r\nconf/a\r\n` +
				`' >.worktreeinclude; ` +
				"mkdir conf sub node_modules; touch .env .env.no sub/.env node_modules/.env conf/a conf/b; " +
				"ln -s .env .env.link",
			tasks: []string{`[ "$(echo .env* */.env conf/*)" = ".env sub/.env conf/a" ]`},
		},
		"inside a sparse checkout": {
			setUp: sparse,
			tasks: []string{`[ ! -e out -a -z "$(git status -s)" ] && git sparse-checkout disable && echo x >>in/i`},
			check: "grep x in/i && [ ! -e out ]",
		},
		"outside a sparse checkout": {
			setUp: sparse, tasks: []string{"git sparse-checkout disable; echo x >>out/o"}, conflict: "out/o is outside",
		},
		"a submodule that is only used": {
			setUp: submodule,
			tasks: []string{update + "; cp sub/l copy"},
			check: "cmp copy sub/l",
		},
		"work in a submodule": {
			setUp:    submodule,
			tasks:    []string{update + "; echo x >>sub/l"},
			conflict: "sub is a submodule",
		},
		"files in an empty submodule": {
			setUp:    submodule,
			tasks:    []string{"echo x >sub/new"},
			conflict: "sub is a submodule",
		},
		"a hook, and a branch named perclst": {
			setUp: "git branch perclst; echo 'exit 1' >.git/hooks/post-checkout; chmod +x .git/hooks/post-checkout",
			tasks: []string{"git branch --show-current | grep '^perclst-.*/job-1$'"},
		},
		"no commit yet": {
			setUp: "git update-ref -d HEAD",
			tasks: []string{"cp .gitignore new"},
			check: "cmp .gitignore new",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.write(".gitignore", "node_modules/\n")
			w.gitInit()
			w.sh("set -e; " + c.setUp).ok()
			got := w.with("ROOT=" + w.path(".")).runInWorktrees(c.tasks...)
			if c.conflict == "" {
				got.ok()
				w.hasNoWorktree()
				w.equal(w.sh("git branch --list 'perclst?*'").stdout, "")
			} else {
				got.fails(4, "conflict", c.conflict, "no file was changed")
			}
			w.sh(c.check).ok()
		})
	}
}

func TestAMergeCanBeUndone(t *testing.T) {
	w := newWorld(t)
	w.write("a", "old\n")
	w.gitInit()
	w.write("untracked", "mine\n")
	got := w.runInWorktrees("echo new >a; rm untracked; touch added").ok()
	undo := got.events().Get(`#(type=="result").undo_command`).Str
	w.contains(got.stderr, "To undo: "+undo)
	w.sh(undo).ok()
	w.equal([]any{w.read("a"), w.read("untracked"), w.exists("added")}, []any{"old\n", "mine\n", false})
}

func TestAConflictIsSettledByMakingBothChangesAlike(t *testing.T) {
	w := newWorld(t)
	w.write("f", "0\n")
	w.gitInit()
	tasks := []string{"echo a >>f", "echo b >>f"}
	w.runInWorktrees(tasks...).fails(4, "conflict", "in f")
	both := strings.Fields(w.sh("cd ~/.perclst/worktrees && ls -d */*/f | sed 's,/f$,,'").stdout)
	w.equal(len(both), 2)
	w.contains(w.runInWorktrees(tasks...).stderr, both...)
	w.sh("seq 3 | tee ~/.perclst/worktrees/*/*/f").ok()
	w.runInWorktrees(tasks...).ok()
	w.equal(w.read("f"), "1\n2\n3\n")
}

func TestATasksCommitsStayOnABranch(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.write("notes", "private\n")
	const commit = "touch %[1]s; git add %[1]s; git commit -qm %[1]s"
	got := w.runInWorktrees(fmt.Sprintf(commit, "a"), "git switch -q --detach; "+fmt.Sprintf(commit, "b"),
		"git switch -qc feature; "+fmt.Sprintf(commit, "c"), "touch d").ok()
	var files string
	for _, branch := range got.events().Get(`#(type=="result").branches`).Array() {
		files += w.sh("git ls-tree --name-only " + branch.Str).stdout
	}
	w.equal(files, "a\nb\nc\n")
	w.equal(w.sh("git status --porcelain | cut -c4- | xargs").line(), "a b c d notes")
	w.hasNoWorktree()
}

func TestARemovedWorktreeIsMadeAgainWithItsWork(t *testing.T) {
	for _, removal := range []string{
		"rm -rf ~/.perclst/worktrees/*/*/",
		"for d in ~/.perclst/worktrees/*/*/; do git worktree remove -f $d; done; " +
			"git branch -D $(git branch --list 'perclst/*')",
	} {
		w := anotherWorld(t)
		w.write("old", "old\n")
		w.gitInit()
		tasks := []string{"rm old; echo 1 >one; ln -s one link", "echo 2 >>two; [ -e ~/again ]"}
		w.runInWorktrees(tasks...).fails(1, "task_failed")
		w.sh(removal + "; touch ~/again").ok()
		w.perclst("gc", "--older-than", "0s").ok()
		w.equal(w.runInWorktrees(tasks...).ok().attempts(), "[2,1,2]")
		w.equal([]any{w.read("link"), w.read("two"), w.exists("old")}, []any{"1\n", "2\n2\n", false})
		w.hasNoWorktree()
	}
}

func TestARemovedWorktreeKeepsWorkThatGitDoesNotSee(t *testing.T) {
	w := newWorld(t)
	w.write("settings", "old\n")
	w.write("lib/a", "a\n")
	w.gitInit()
	const repositories = "for d in lib own; do git init -q $d; git -C $d commit -qm in-$d --allow-empty; done"
	tasks := []string{
		"git rm -q --cached settings; echo settings >.gitignore; git commit -qm out; echo new >>settings", repositories,
	}
	w.runInWorktrees(tasks...).fails(4, "conflict", "lib is a", "own is a")
	w.sh("rm -rf ~/.perclst/worktrees/*/*/").ok()
	w.perclst("gc", "--older-than", "0s").ok()
	w.runInWorktrees(tasks...).fails(4, "conflict", "lib is a", "own is a")
	const moveOut = "cd ~/.perclst/worktrees/*/1.2; for d in lib own; do git -C $d log --format=%s; rm -rf " +
		"$d/.git; done"
	w.equal(w.sh(moveOut).stdout, "in-lib\nin-own\n")
	w.equal(w.runInWorktrees(tasks...).ok().attempts(), "[3,1,1]")
	w.equal(w.read("settings"), "old\nnew\n")
}

func TestAPrivateFileThatWasSavedAnewStaysPrivate(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.sh("echo old >key; chmod 600 key").ok()
	got := w.runInWorktrees("echo new >new; mv new key").ok()
	w.contains(got.stderr, "stay closed: key")
	w.sh("grep new key && ls -l key | grep ^-rw-------").ok()
}

func TestAPipelineThatIsKilledInMidMergeFinishesIt(t *testing.T) {
	w := newWorld(t)
	w.sh("mkdir old; for n in $(seq 300); do seq -f $n-%g 20 >old/$n; done").ok()
	w.gitInit()
	tasks := []string{"mv old new", "for f in old/*; do echo edited >>$f; done"}
	for _, halfDone := range []func() bool{
		func() bool { return !w.exists("old/1") },
		func() bool { return w.exists("new/1") },
	} {
		run := w.begin("", "perclst", "run", w.inWorktrees(tasks...), "--jobs", "1")
		for deadline := time.Now().Add(patience); !halfDone() && time.Now().Before(deadline); {
			runtime.Gosched() // the writes take only milliseconds
		}
		_ = run.cmd.Process.Kill() // on a busy machine it may have finished
		if run.wait().exit == 0 {
			w.sh("rm -r new; git checkout -q old").ok()
			continue
		}
		w.awaitNoProcess()
		undo := w.runInWorktrees(tasks...).ok().events().Get(`#(type=="result").undo_command`).Str
		w.equal(w.sh("ls -A; grep -l edited new/* | grep -c .").stdout, ".git\nnew\n300\n")
		w.hasNoWorktree()
		w.sh(undo).ok()
		w.equal(w.sh("git status --porcelain").stdout, "")
	}
}

func TestGcRemovesTheWorktreesThatAFreshRunLeft(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	file := w.inWorktrees("touch a; git add a; git commit -qm a", "touch b; false")
	const count = "git worktree list | sed 1d | grep -c ."
	w.perclst("run", file, "--jobs", "1").exits(1)
	w.perclst("run", file, "--jobs", "1", "--fresh").exits(1)
	w.perclst("gc").ok()
	w.equal(w.sh(count).line(), "4")

	w.sh("touch -t 200001010000 ~/.perclst/worktrees/*/*.json").ok()
	w.sh("for d in ~/.perclst/worktrees/*/1.2; do touch $d/mine; done").ok()
	w.perclst("gc").ok()
	w.equal(w.sh(count).line(), "4") // someone is still at work there

	w.sh("touch -t 200001010000 ~/.perclst/worktrees/*/*.json").ok()
	w.perclst("gc").ok()
	w.equal(w.sh(count).line(), "2")
	w.equal(w.sh("git branch --list 'perclst/*' | grep -c .").line(), "3")
	w.equal(w.perclst("run", file, "-f", "json", "--jobs", "1").exits(1).attempts(), "[2,1,2]")
}

func TestAHooksVariablesStayOutOfWorktrees(t *testing.T) {
	w := newWorld(t)
	w.write("a", "a\n")
	w.gitInit()
	w.model.On("ADD", bash("touch two; git add two"))
	w.write("~/p.yaml", `tasks:
- {type: parallel, worktree: true, tasks: [{type: script, command: touch one; git add one}, {type: agent, task: ADD}]}
- {type: script, command: git diff --cached --name-only >~/staged}`)
	w.write(".git/hooks/pre-commit", "#!/bin/sh\nperclst run ~/p.yaml --yes\n")
	w.sh("chmod +x .git/hooks/pre-commit; echo b >>a; git commit -qam second").ok()
	w.equal(w.sh("git show --name-only --format=; cat ~/staged; ls one two").stdout, "a\na\none\ntwo\n")
}

func TestWorktreesNest(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.pipeline(`type: parallel, worktree: true, tasks: [{type: pipeline, tasks: [{type: script, command: echo 1 >a}, ` +
		`{type: parallel, worktree: true, tasks: [{type: script, command: cp a b}]}, ` +
		`{type: script, command: cp b c}]}]`).ok()
	w.equal(w.read("a")+w.read("b")+w.read("c"), "1\n1\n1\n")
	w.hasNoWorktree()
}

// The first release kept no record of a worktree. Its branch began with a commit of the user's files.
func TestWorktreesWithoutRecordsAreMerged(t *testing.T) {
	w := newWorld(t)
	w.write("a", "a\n")
	w.gitInit()
	tasks := []string{"[ -e ~/again ] && touch wrong", "touch wrong", "touch three"}
	w.runInWorktrees(tasks...).fails(1, "task_failed")
	w.sh(`set -e; touch ~/again; echo mine >>a
		cd ~/.perclst/worktrees; run=$(ls); cd - >/dev/null
		rm -r ~/.perclst/worktrees/$run/*; git worktree prune; git branch -D $(git branch --list 'perclst/*')
		export GIT_AUTHOR_NAME=perclst GIT_AUTHOR_EMAIL= GIT_INDEX_FILE=~/index
		git add -A; base=$(git commit-tree -p HEAD -m base $(git write-tree)); unset GIT_INDEX_FILE
		for n in 1 2 3; do
			name=1.$n-$(echo $base | cut -c-7); dir=~/.perclst/worktrees/$run/$name
			git worktree add -q -b perclst/$(echo $run | cut -c-8)/$name $dir $base
			case $n in
			1) touch $dir/one;;
			2) echo two >>$dir/a; git -C $dir commit -qam work; rm -r $dir;;
			3) rm $dir/a .git/worktrees/$name/index;;
			esac
			echo '{"id":"1.'$n'","type":"script","status":"completed","attempts":1}'
		done >>~/.perclst/runs/$run/tasks.jsonl
		echo '{"id":"1","type":"parallel","status":"failed","attempts":1,"base_commit":"'$base'"}' \
			>>~/.perclst/runs/$run/tasks.jsonl`).ok()
	w.equal(w.runInWorktrees(tasks...).ok().attempts(), "[2,1,1,2]")
	w.equal(w.sh("ls; cat a; git branch --list 'perclst/*'").stdout, "a\none\nthree\na\nmine\ntwo\n")
	w.hasNoWorktree()
}
