package e2e

import (
	"strings"
	"testing"
)

// files describes the work tree: names, modes and contents.
func (w *world) files() string {
	return w.sh(`find . -name .git -prune -o -type f -print | sort | while read -r f; do ls -l "$f" | cut -c1-10; ` +
		`cksum "$f"; done; find . -name .git -prune -o ! -type f -print | sort`).ok().stdout
}

func TestCoreRewindFiles(t *testing.T) {
	w := newWorld(t)
	w.sh("echo base >edited; echo gone >deleted; echo x >mode; echo key >private; chmod 600 private; echo .env " +
		">.gitignore; echo mine >others").ok()
	w.gitInit()
	w.sh("echo dirty >>edited; echo SECRET >.env; echo u >'un tracked'; echo s >staged; git add staged").ok()
	repository := "find .git -type f | sort | xargs cksum"
	before, atStart := w.sh(repository).stdout, w.files()
	w.model.On("TURN-1", bash("echo one >>edited"))
	w.model.On("TURN-2", bash("echo two >>edited; rm deleted 'un tracked'; mkdir deleted; echo n >deleted/新; chmod "+
		"+x mode; echo k >private; : >.gitignore; ln -s edited link"))
	w.perclst("start", "TURN-1", "-n", "s", "--yes").ok()
	afterFirst := w.files()
	w.ask("s", "TURN-2")
	w.model.On("TALK", say("no tools"))
	w.ask("s", "TALK")
	atEnd := w.files()

	w.equal(w.perclst("diff", "s", "0").ok().stdout, "")
	w.contains(w.perclst("diff", "s", "2").ok().stdout, " dirty\n+one\n")
	w.contains(w.perclst("diff", "s").ok().stdout, "+one\n+two\n", "deleted/新")
	w.perclst("diff", "s", "3").fails(2, "invalid_input", "0 to 2")
	w.equal(w.perclst("rewind", "s", "2", "--files", "--dry-run", "--jq", `[.files[].path]|join(",")`).ok().line(),
		".gitignore,deleted,deleted/新,edited,link,mode,private,un tracked")
	w.equal([]any{w.files() == atEnd, w.listed("list")}, []any{true, "s"})

	got := w.perclst("rewind", "s", "2", "--files").ok()
	w.equal(w.files(), afterFirst)
	w.perclst("rewind", got.line(), "1", "--files").ok() // a rewound session has its parent's snapshots
	w.equal(w.files(), atStart)

	_, bringBack, _ := strings.Cut(got.failure().Get("notice").Str, "To undo that: ")
	w.sh(bringBack).fails(4, "conflict", "edited")
	w.sh(bringBack+" --name x").fails(2, "usage", "--name")
	w.sh(bringBack + " --force").ok()
	w.equal(w.files(), atEnd)

	w.sh("echo later >>others; echo later >>edited; echo later >deleted/theirs").ok()
	changed := w.files()
	w.perclst("rewind", "s", "3", "--files", "--force").fails(4, "conflict", "deleted/theirs")
	w.equal(w.files(), changed)
	w.sh("rm deleted/theirs").ok()
	w.perclst("rewind", "s", "3", "--files").fails(4, "conflict", "edited")
	w.perclst("rewind", "s", "3", "--files", "--force").ok()
	w.equal(w.read("edited")+w.read("others")+w.read(".env"), "base\ndirty\nmine\nlater\nSECRET\n")
	w.equal(w.sh(repository).stdout, before)

	w.perclst("gc").ok()
	w.perclst("diff", "s").ok()
	w.perclst("sweep", "--here", "--force", "--purge").ok()
	w.equal(w.perclst("gc", "--jq", ".freed_bytes > 0").ok().line()+w.sh("ls ~/.perclst/snapshots").stdout, "true")
}

func TestWhatSnapshotsCannotCover(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("echo x >>small; head -c 11000000 /dev/zero >large"))
	w.perclst("start", "CUE", "-n", "no-git", "--yes").ok()
	w.sh("git init -q .; rm large").ok()
	w.write("~/.perclst/config.json", `{"snapshots":false}`)
	w.perclst("start", "CUE", "-n", "off", "--yes").ok()
	for _, name := range []string{"no-git", "off"} {
		w.perclst("rewind", name, "1", "--files").fails(3, "snapshot_not_found")
	}
	w.write("~/.perclst/config.json", `{}`)
	w.contains(w.perclst("start", "CUE", "-n", "on", "--yes").ok().stderr, "large_files")
	w.contains(w.perclst("rewind", "on", "1", "--files").ok().stderr, "left out: large")
	w.equal([]any{w.read("small"), w.exists("large"), w.perclst("list", "--jq", "length").line()},
		[]any{"x\nx\n", true, "4"})
}

func TestRewindSparesWhatOthersDidDuringTheTurn(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.sh("echo key >key; chmod 600 key").ok()
	w.model.On("CUE", bash("rm key"))
	w.perclst("start", "CUE", "-n", "s", "-d").ok()
	question := w.awaitQuestion("rm key")
	w.sh("sleep 1; echo mine >mine; sleep 1").ok()
	w.perclst("approve", "--allow", question).ok()
	w.perclst("wait", "s").ok()
	w.perclst("rewind", "s", "1", "--files").fails(4, "conflict", "changed mine;")
	w.sh("rm mine").ok()
	w.perclst("rewind", "s", "1", "--files").ok()
	w.contains(w.sh("ls -l key").stdout, "-rw-------")

	w.model.On("ONE", bash("touch a; until [ -e b ]; do sleep 0.05; done"))
	w.model.On("TWO", bash("touch b; until [ -e a ]; do sleep 0.05; done"))
	w.pipeline("type: parallel, tasks: [{type: agent, name: a, task: ONE}, {type: agent, task: TWO}]", "--yes").ok()
	w.perclst("rewind", "a", "1", "--files").fails(4, "conflict")
	w.contains(w.perclst("diff", "a").ok().stderr, `"overlapped"`)
	w.contains(w.perclst("diff", "s").ok().stderr, "someone else changed in: mine")
}

func TestDiffSaysWhenItHoldsAnEditBetweenTurns(t *testing.T) {
	w := newWorld(t)
	w.gitInit()
	w.model.On("CUE", bash("echo agent | tee -a shared >>own"))
	w.perclst("start", "CUE", "-n", "s", "--yes").ok()
	w.sh("echo user >>shared").ok()
	w.ask("s", "CUE")
	w.contains(w.perclst("diff", "s").ok().stderr, `someone else changed in: shared"`)
	w.equal(w.perclst("diff", "s", "0").ok().stderr, "")
}

func TestRewindMovesAnIgnoredFileBack(t *testing.T) {
	w := newWorld(t)
	w.sh(`printf '.env\ndist\n' >.gitignore; echo sample >env.sample`).ok()
	w.gitInit()
	w.sh("echo PRECIOUS >.env; chmod 600 .env; mkdir dist; echo built >dist/app").ok()
	atStart := w.files()
	w.model.On("MOVE", bash("mv .env env.sample; mv dist out"))
	w.model.On("EDIT", bash("echo more >>env.sample; rm out/app"))
	w.perclst("start", "MOVE", "-n", "s", "--yes").ok()
	w.ask("s", "EDIT")
	w.sh("rmdir out; echo newer >.env").ok()
	w.perclst("rewind", "s", "2", "--files").fails(4, "conflict", ".env")
	w.sh("rm .env").ok()
	w.lacks(w.perclst("rewind", "s", "2", "--files").ok().stderr, "moved_files")
	w.equal(w.files(), atStart)
}

func TestSnapshotsOutliveTheDirectoryAndSpareAMovedFile(t *testing.T) {
	w := newWorld(t)
	w.sh("echo .env >.gitignore; echo one >a").ok()
	w.gitInit()
	w.sh("echo PRECIOUS >.env").ok()
	w.model.On("CUE", bash("mv .env .env.local; echo more >>.env.local; mv a b; echo two >>b"))
	w.perclst("start", "CUE", "-n", "s", "--yes").ok()
	w.contains(w.perclst("rewind", "--list", "s", "--jq", ".[0].files[]").ok().stdout, "/a\n", "/b\n")
	w.contains(w.perclst("rewind", "s", "1", "--files", "--force").ok().stderr, "moved_files")
	w.equal([]any{w.read(".env.local"), w.read("a"), w.exists("b")}, []any{"PRECIOUS\nmore\n", "one\n", false})
	w.contains(w.sh(`dir=$PWD; cd ~; rm -rf "$dir"; perclst gc; perclst diff s`).ok().stdout, "-one\n", "+two\n")
}
