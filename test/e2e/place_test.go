package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// placeWorld is a repository with one committed file, a.
func placeWorld(t *testing.T) *world {
	w := newWorld(t)
	w.write("a", "base\n")
	w.write(".gitignore", "deps\n")
	w.gitInit()
	return w
}

func (w *world) worktreeOf(session string) string { return w.record(session).Get("worktree_path").Str }

// leftOfWorktrees lists the folders, the entries in git and the branches that worktrees have.
func (w *world) leftOfWorktrees() string {
	return w.sh("ls ~/.perclst/workspaces; git worktree list | sed 1d; git branch --list 'perclst/*'").stdout
}

func TestCoreSessionWorksInItsWorktree(t *testing.T) {
	w := placeWorld(t)
	w.sh("echo dirty >>a; mkdir sub; echo u >sub/untracked").ok()
	before := w.files()
	w.model.On("ONE", bash("cat ../a untracked >seen; git branch --show-current >branch"))
	w.in("sub").perclst("start", "-w", "-n", "login page", "ONE", "--yes").ok()
	tree := w.worktreeOf("login page")
	w.equal(w.read(tree+"/sub/seen")+w.read(tree+"/sub/branch"), "base\ndirty\nu\nperclst/login-page\n")

	w.model.On("TWO", bash("echo two >>seen"))
	w.lacks(w.ask("login page", "TWO").Conversation(), "You now work in")
	w.equal(w.read(tree+"/sub/seen"), "base\ndirty\nu\ntwo\n")
	w.equal(w.files(), before)
	w.equal(w.listed("list", "--here"), "login page")
	w.equal(w.in(tree).listed("list", "--here"), "login page")
	w.perclst("start", "-w", "-n", "login page", "hi").fails(4, "name_taken")
	w.perclst("import", w.record("login page").Get("id").Str, "--cwd", w.home).fails(4, "conflict", "worktree")

	w.must(os.RemoveAll(tree))
	w.model.On("THREE", bash("echo three >>seen"))
	w.contains(w.ask("login page", "THREE").Conversation(), "ONE", "TWO")
	w.equal(w.read(tree+"/sub/seen"), "base\ndirty\nu\ntwo\nthree\n")
}

func TestAWorktreeThatCannotBeUsedLeavesNothing(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "-w", "-n", "s", "hi").fails(2, "invalid_input", "git repository")
	w.perclst("start", "-n", "plain", "hi").ok()
	w.perclst("fork", "plain", "-w", "hi").fails(2, "invalid_input", "git repository")
	w.gitInit()
	w.contains(w.perclst("start", "hi", "--", "--worktree").fails(2, "usage").stderr, "start -w")
	w.perclst("start", "-w", "-n", "s", "hi", "--", "--no-such-flag").fails(2, "usage")
	w.perclst("fork", "plain", "-w", "-n", "plain", "hi").fails(4, "name_taken")
	w.perclst("fork", "plain", "-w", "hi", "-p", "missing").fails(3, "procedure_not_found")
	w.equal(w.listed("list")+w.leftOfWorktrees(), "plain")
}

func TestForksAndRewindsGetTheirOwnWorktrees(t *testing.T) {
	w := placeWorld(t)
	w.model.On("ZERO", bash("echo zero >>a"))
	w.model.On("ONE", bash("echo one >>a; echo a >.gitignore; git rm -q --cached a; git commit -qm ignore"))
	w.model.On("TWO", bash("echo two >b"))
	w.model.On("THREE", bash("echo three >>b"))
	w.perclst("start", "-n", "plain", "ZERO", "--yes").ok()
	w.perclst("wait", w.perclst("fork", "plain", "-d", "-w", "-n", "parent", "TWO", "--yes").ok().line()).ok()
	parent := w.worktreeOf("parent")
	w.contains(w.lastRequest().Conversation(), "You now work in "+parent+", and no longer in "+w.dir)

	w.perclst("fork", "parent", "-n", "fork", "THREE", "--yes").ok()
	fork := w.worktreeOf("fork")
	w.contains(w.lastRequest().Conversation(), "You now work in "+fork+", and no longer in "+parent)
	w.equal([]any{w.read(fork + "/b"), w.read(parent + "/b"), w.exists("b")}, []any{"two\nthree\n", "two\n", false})

	w.perclst("rewind", "fork", "1", "-n", "talk").ok()
	w.equal(w.read(w.worktreeOf("talk")+"/b"), "two\nthree\n")
	w.perclst("rewind", "fork", "1", "-n", "back", "--files").ok()
	w.equal(w.read(w.worktreeOf("back")+"/b"), "two\n")
	w.contains(w.ask("back", "hi").Conversation(), "You now work in "+w.worktreeOf("back"))
	w.perclst("rewind", "fork", "3", "-n", "anew", "--files").ok()
	anew := w.worktreeOf("anew")
	w.equal([]any{w.read(anew + "/a"), w.exists(anew + "/b")}, []any{"base\n", false})
	w.equal(w.read(fork+"/b")+w.read("a"), "two\nthree\nbase\nzero\n")

	w.ask("parent", "ONE")
	w.perclst("rewind", "parent", "0", "-n", "of-folder").ok()
	w.must(os.RemoveAll(parent))
	w.perclst("rewind", "parent", "0", "-n", "of-saved").ok()
	for _, name := range []string{"of-folder", "of-saved"} {
		w.must(os.RemoveAll(w.worktreeOf(name)))
		w.perclst("gc").ok()
		w.ask(name, "hi")
		got := w.in(w.worktreeOf(name)).sh("cat a b; git branch --show-current; git log -1 --format=%s").ok()
		w.equal(got.stdout, "base\nzero\none\ntwo\nperclst/"+name+"\nignore\n")
	}
}

func TestWorktreeSetup(t *testing.T) {
	w := placeWorld(t)
	w.write(".perclst/config.json", `{"worktree":{"setup":`+
		`"echo run >>~/runs; test -e \"$PERCLST_CHECKOUT/../go\" || { echo NO-REGISTRY; exit 3; }; touch deps made"}}`)
	w.contains(w.perclst("start", "-w", "-n", "untrusted", "hi").ok().stderr, "worktree.setup")
	w.equal(w.exists("~/runs"), false)
	w.perclst("trust").ok()

	asked := len(w.model.Requests())
	w.perclst("start", "-w", "-n", "s", "hi").fails(1, "setup_failed", "NO-REGISTRY")
	w.perclst("rewind", "untrusted", "0", "-n", "rewound").ok()
	w.perclst("resume", "rewound", "hi").fails(1, "setup_failed")
	const group = "type: parallel, worktree: true, tasks: [{type: script, command: cat deps made >out}]"
	w.pipeline(group).fails(1, "setup_failed", "NO-REGISTRY")
	w.equal(len(w.model.Requests()), asked)

	w.sh("touch ../go; rm ~/runs").ok()
	w.perclst("start", "-w", "-n", "s", "hi").ok()
	w.ask("s", "again")
	w.ask("rewound", "again")
	w.lacks(w.pipeline(group).ok().stderr, "ignored_files")
	w.equal([]any{w.read("~/runs"), w.exists("out"), w.exists("made")}, []any{"run\nrun\nrun\n", true, false})
	w.must(os.RemoveAll(w.worktreeOf("s")))
	w.ask("s", "again")
	w.equal(w.exists(w.worktreeOf("s")+"/deps"), true)

	w.write(".perclst/config.json", `{"worktree":{"setup":"sleep 100"}}`)
	w.perclst("start", "-w", "hi", "--timeout", "1s").fails(6, "timeout")
	w.awaitNoProcess()
}

func TestAWorktreeIsTheSameProject(t *testing.T) {
	w := placeWorld(t)
	w.write(".gitignore", ".claude\n.perclst\nCLAUDE.local.md\n")
	w.write("CLAUDE.local.md", "LOCAL-MEMORY")
	w.write(".claude/settings.json", `{"permissions":{"deny":["Bash(touch:*)"]}}`)
	w.write(".claude/skills/s/SKILL.md", "---\nname: s\ndescription: d\npaths: [a]\n---\nSKILL-BODY")
	w.write(".perclst/procedures/p.md", "PROCEDURE-BODY")
	w.write(".perclst/config.json", `{"model":"claude-of-the-project"}`)
	w.model.On("CUE", calls(readCall("a")), bash("touch denied"))
	w.perclst("start", "-w", "-n", "s", "-p", "p", "CUE", "--yes").ok()
	request, tree := w.lastRequest(), w.worktreeOf("s")
	w.contains(request.System()+request.Conversation(), "PROCEDURE-BODY", "SKILL-BODY", "LOCAL-MEMORY")
	w.equal([]any{request.Get("model").Str, w.exists(tree + "/denied")}, []any{"claude-of-the-project", false})

	w.write(tree+"/.claude/settings.json", `{"env":{"A":"b"}}`)
	w.perclst("resume", "s", "hi").fails(5, "untrusted_project")
	w.perclst("fork", "s", "hi").fails(5, "untrusted_project")
	w.perclst("trust").ok()
	w.ask("s", "hi")
}

func TestAnImportedSessionRunsInTheCheckout(t *testing.T) {
	w := placeWorld(t)
	w.perclst("start", "-w", "-n", "s", "REMEMBER").ok()
	bundle := w.perclst("export", "s").ok().stdout
	other := anotherWorld(t)
	other.feed(bundle, "perclst", "import", "-", "--cwd", ".").ok()
	other.equal(other.worktreeOf("s"), "")
	other.contains(other.ask("s", "hi").Conversation(), "REMEMBER", "You now work in "+other.dir)
	other.equal(strings.Count(other.ask("s", "again").Conversation(), "You now work in"), 1)
}

func TestAnAgentInAGitHookCommitsInItsWorktree(t *testing.T) {
	w := placeWorld(t)
	w.model.On("CUE", bash("touch b; git add b; git commit -qm agent"))
	w.with("GIT_DIR="+w.dir+"/.git").perclst("start", "-w", "-n", "s", "CUE", "--yes").ok()
	w.equal(w.sh("git log -1 --format=%s main; git log -1 --format=%s perclst/s").stdout, "first\nagent\n")
}

func TestStartingBesideAnotherAgentSaysSo(t *testing.T) {
	w := placeWorld(t)
	w.model.On("STAY", bash("touch ~/here; while ! test -e ~/go; do sleep 0.05; done"))
	w.lacks(w.perclst("start", "-d", "-n", "first", "STAY", "--yes").ok().stderr, "shared_tree")
	w.awaitFile("~/here")
	w.contains(w.in("sub").perclst("start", "-d", "-n", "second", "hi").ok().stderr, "shared_tree", "(first)", "-w")
	w.lacks(w.perclst("start", "-w", "hi").ok().stderr, "shared_tree")
	w.write("~/go", "")
	w.perclst("wait", "first", "second").ok()
	w.lacks(w.perclst("start", "hi").ok().stderr, "shared_tree")
}

func TestChatGoesOnInTheWorktree(t *testing.T) {
	w := placeWorld(t)
	w.perclst("start", "-w", "-n", "parent", "EARLIER").ok()
	w.perclst("rewind", "parent", "0", "-n", "s").ok()
	tree := w.worktreeOf("s")
	w.write("~/.perclst/config.json", `{"worktree":{"setup":"touch deps"},"allowed_tools":["Bash"]}`)
	w.write("~/.claude.json", fmt.Sprintf(`{"hasCompletedOnboarding":true,"theme":"dark",
		"customApiKeyResponses":{"approved":["dummy-key"]},"projects":{%q:{"hasTrustDialogAccepted":true}}}`, w.dir))
	w.model.On("TYPED", bash("ls deps >chatted"), say("CHAT-ANSWER"))
	term := w.terminal("perclst chat s --model haiku")
	term.expect("EARLIER")
	typeLine := func(line string) {
		term.send(line)
		term.expect(line)
		time.Sleep(300 * time.Millisecond) // an Enter that follows at once counts as pasted
		term.send("\r")
	}
	typeLine("TYPED")
	term.expect("CHAT-ANSWER")
	w.contains(w.lastRequest().System(), "You now work in "+tree)
	typeLine("/exit")
	term.exits(0)
	w.must(os.RemoveAll(tree))
	w.contains(w.ask("s", "back").Conversation(), "CHAT-ANSWER")
	w.equal([]any{w.read(tree + "/chatted"), w.exists("chatted")}, []any{"deps\n", false})
}

func TestACommandDoesNotUseUpTheNewsOfAMove(t *testing.T) {
	w := placeWorld(t)
	w.perclst("start", "-n", "parent", "hi").ok()
	w.perclst("fork", "parent", "-w", "-n", "s", "/compact").ok()
	w.contains(w.ask("s", "hi").Conversation(), "You now work in "+w.worktreeOf("s"))
}

func TestAnAgentIsToldThatItsWorktreeIsGone(t *testing.T) {
	for command, news := range map[string]string{"merge": "Your work was merged", "discard": "was discarded"} {
		t.Run(command, func(t *testing.T) {
			w := placeWorld(t)
			w.model.On("ONE", bash("echo one >b"))
			w.model.On("TWO", bash("echo two >c"))
			w.perclst("start", "-w", "-n", "parent", "ONE", "--yes").ok()
			w.perclst("fork", "parent", "-n", "s", "hi").ok()
			w.perclst(command, "s").ok()
			w.contains(w.ask("s", "TWO").Conversation(), "ONE", "You now work in "+w.dir+",", news)
			w.equal([]any{w.exists("b"), w.exists("c"), w.worktreeOf("s")}, []any{command == "merge", true, ""})
			w.equal(strings.Count(w.ask("s", "again").Conversation(), news), 1)
		})
	}
}
