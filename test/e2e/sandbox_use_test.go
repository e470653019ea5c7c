package e2e

import (
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"perclst/test/model"
)

func TestSandboxedAgentCannotRedirectGit(t *testing.T) {
	w, _ := sandboxWorld(t)
	w.play([]model.Step{
		bash("echo ../x > .git/commondir; mkdir -p .git/modules/m; echo x > .git/modules/m/config"),
		bash("echo x > made.txt && git add -A && git commit -qm work"),
	}, "start", "--sandbox")
	w.equal([]bool{w.exists(".git/commondir"), w.exists(".git/modules")}, []bool{false, false})
	w.equal(w.sh("git show --format= --name-only; ls -A | xargs").ok().stdout, "made.txt\n.git file.txt made.txt\n")
}

func TestSandboxHoldsWhenAnotherAgentEnds(t *testing.T) {
	w, _ := sandboxWorld(t)
	w.model.On("FIRST", bash("touch first; until test -e second; do sleep 0.05; done"), say("done"))
	w.model.On("SECOND", bash("touch second; until test -e alone; do sleep 0.05; done; "+
		"mkdir .perclst; echo {} | tee .mcp.json .perclst/config.json; git add -A && git commit -qm work"), say("done"))
	w.perclst("start", "FIRST", "-d", "-n", "a", "--sandbox").ok()
	w.awaitFile("first")
	w.perclst("start", "SECOND", "-d", "-n", "b", "--sandbox").ok()
	w.perclst("wait", "a").ok()
	w.write("alone", "")
	w.perclst("wait", "b").ok()
	w.equal([]bool{w.exists(".mcp.json"), w.exists(".perclst")}, []bool{false, false})
	w.equal(w.sh("git show --format= --name-only | xargs").ok().line(), "alone first second")
}

func TestSandboxedWorktreeCanBeSearchedAndMergesQuietly(t *testing.T) {
	w, _ := sandboxWorld(t)
	_, seen := w.play([]model.Step{
		bash(`grep -r before . && cp -r . "$TMPDIR/copy" && tar cf "$TMPDIR/t" . && echo WHOLE-$?; echo x > new.txt`),
		bash("git fetch ."),
	}, "start", "-w", "--sandbox", "-n", "s")
	w.contains(seen, "WHOLE-0")
	w.lacks(seen, "unable to access")
	w.lacks(w.perclst("merge", "s").ok().stderr, "ignored")
	w.equal(w.sh("git status --porcelain").ok().line(), "?? new.txt")
}

func TestPlaceholdersOfAKilledRunAreRemoved(t *testing.T) {
	w, _ := sandboxWorld(t)
	w.lacks(w.perclst("start", "x", "--sandbox", "-n", "s").ok().stderr, "SSH")
	for _, next := range [][]string{{"gc"}, {"resume", "s", "x", "--no-sandbox"}} {
		w.sh("mkdir -m 1755 .mcp.json && echo . > .git/commondir && chmod 1444 .git/commondir").ok()
		w.perclst(next...).ok()
		w.equal(w.exists(".mcp.json") || w.exists(".git/commondir"), runtime.GOOS != "linux")
	}
}

func TestStashOfASandboxOutlivesItsWorktree(t *testing.T) {
	w, _ := sandboxWorld(t)
	w.play([]model.Step{bash("echo one > file.txt; git stash; echo two > file.txt; git stash")},
		"start", "-w", "--sandbox", "-n", "s")
	w.perclst("discard", "s").ok()
	kept := w.sh("for b in $(git branch --list 'perclst/s-*'); do git show $b:file.txt; done | sort | xargs")
	w.equal(kept.ok().line(), "one two")
}

func TestSandboxWorksWithALongTemporaryFolder(t *testing.T) {
	w, _ := sandboxWorld(t)
	long := w.in("../" + strings.Repeat("long", 25)).dir
	w.with("TMPDIR="+long).play([]model.Step{bash("touch made.txt")}, "start", "--sandbox")
	w.equal(w.exists("made.txt"), true)
}

func TestChatIsRefusedWhereCommandsAreExcluded(t *testing.T) {
	w, _ := sandboxWorld(t)
	w.perclst("start", "x", "-n", "s", "--sandbox").ok()
	w.write("~/.claude/settings.json", "\uFEFF"+`{"sandbox":{"excludedCommands":["touch:*"]}}`)
	w.perclst("chat", "s").fails(2, "invalid_config", "excludedCommands")
}

func TestSandboxThatBreaksFailsTheRun(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux uses bubblewrap and socat")
	}
	w, _ := sandboxWorld(t)
	w.write("~/.claude/settings.json", `{"env":{"TMPDIR":`+toJSON(w.in("../"+strings.Repeat("long", 25)).dir)+`}}`)
	w.model.On("GO", bash("true"), say("done"))
	w.perclst("start", "GO", "--sandbox").fails(127, "command_missing", "could not start its sandbox")

	bubblewrap, err := exec.LookPath("bwrap")
	w.must(err)
	w.script("bwrap", `case "$*" in *BREAKS*) set -- --bind /missing /missing "$@";; esac; exec `+bubblewrap+` "$@"`)
	w.contains(w.pipeline(`type: script, command: 'exit 1'`, "--sandbox").stderr, "exit status 1")
	broken := w.pipeline(`type: script, command: 'true BREAKS'`, "--sandbox")
	w.contains(broken.stderr, "bubblewrap could not start")
}

func TestSetupThatNeedsTheNetworkFallsToTheAgent(t *testing.T) {
	w, _ := sandboxWorld(t)
	url, _ := w.visited()
	setup := "curl -fsS --noproxy '' " + url
	w.write("~/.perclst/config.json", `{"worktree":{"setup":`+toJSON("env -u HTTP_PROXY -u http_proxy "+setup)+`}}`)
	w.perclst("start", "x", "-w", "--sandbox", "-n", "s").ok()
	refused := w.perclst("fork", "s", "x", "-n", "f")
	w.contains(refused.stderr, "setup_failed", "--allow-domain HOST")
	_, seen := w.play([]model.Step{bash(setup)}, "fork", "s", "--allow-domain", "127.0.0.1")
	w.contains(seen, "not set up yet", "SERVED")
}

func TestFilteredFilesSurviveASandbox(t *testing.T) {
	w, _ := sandboxWorld(t)
	w.write(".gitattributes", "*.rot filter=rot\n")
	w.write("a.rot", "plain\n")
	w.write("b.rot", "same\n")
	w.sh(`for way in clean smudge; do git config filter.rot.$way 'tr a-z n-za-m'; done
		git config filter.rot.required true && git add -A && git commit -qm filtered`).ok()
	for _, name := range []string{"one", "two"} {
		w.play([]model.Step{bash("echo " + name + " >> a.rot; touch b.rot; git commit -qam work")},
			"start", "-w", "--sandbox", "-n", name)
		w.equal(w.sh("perclst diff "+name+" | grep '^[-+][a-z]'").ok().line(), "+"+name)
		w.perclst("merge", name).ok()
		w.sh("git commit -qam merged").ok()
	}
	w.equal(w.read("a.rot")+w.read("b.rot"), "plain\none\ntwo\nsame\n")
	w.equal(w.sh("git show perclst/two:a.rot").ok().stdout, "cynva\nbar\ngjb\n")
}
