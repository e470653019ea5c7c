package e2e

import (
	"os"
	"strings"
	"testing"
)

func TestRestoreFilesGivesBackTheVeryBytesAndCanBeUndone(t *testing.T) {
	w := newWorld(t)
	w.sh("echo '*.txt text' >.gitattributes; echo one >a.txt; echo button >button.ts").ok()
	w.gitInit()
	atStart := w.files()
	w.model.On("TURN", bash(`printf 'a\r\nb\n' >a.txt; git mv button.ts Button.ts; mkdir -m 700 d; ln -s x d/link`))
	w.perclst("start", "TURN", "-n", "s", "--yes").ok()
	w.sh("echo mine >>a.txt").ok()
	atEnd := w.files()

	w.perclst("rewind", "s", "1", "--files").fails(4, "conflict", "a.txt", "no file was changed", "--force")
	undo := w.perclst("rewind", "s", "1", "--files", "--force", "--jq", ".undo_command").ok().line()
	w.equal(w.files(), atStart)
	w.equal(w.sh("ls").ok().stdout, "a.txt\nbutton.ts\n")

	// An undo needs neither the session nor git.
	w.perclst("delete", "s").ok()
	w.must(os.RemoveAll(w.path(".git")))
	w.contains(w.sh(undo+" --dry-run").ok().stdout, "Button.ts", "d/link")
	w.equal(w.files(), atStart)
	redo := w.sh(undo + " --jq .undo_command").ok().line()
	w.equal(w.files(), atEnd)
	w.contains(w.sh("ls -ld d").ok().stdout, "drwx------")
	w.sh(redo).ok()
	w.equal(w.files(), atStart)
	w.perclst("restore", "--files", "../sessions").fails(3, "not_found")
}

func TestRewindThatCannotWriteChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.write("a", "small\n")
	w.write("b", strings.Repeat("large\n", 500_000))
	w.gitInit()
	atStart := w.files()
	w.model.On("TURN", bash("echo changed >a; echo changed >b"))
	w.perclst("start", "TURN", "-n", "s", "--yes").ok()
	undo := w.perclst("rewind", "s", "1", "--files", "--jq", ".undo_command").ok().line()
	redo := w.sh(undo + " --jq .undo_command").ok().line()
	atEnd := w.files()

	w.sh("ulimit -f 1000; "+redo).fails(1, "failed", "write b", "no file was changed")
	w.equal(w.files() == atEnd, true)
	w.sh(redo).ok()
	w.equal(w.files() == atStart, true)
}

func TestKilledUndoIsFinishedByTheSameCommand(t *testing.T) {
	w := newWorld(t)
	const writeAll = "for i in $(seq 1000 2500); do echo $1 >f$i; done"
	w.script("write-all", writeAll)
	w.sh("write-all old").ok()
	w.gitInit()
	w.model.On("TURN", bash("write-all new"))
	w.perclst("start", "TURN", "-n", "s", "--yes").ok()
	undo := w.perclst("rewind", "s", "1", "--files", "--jq", ".undo_command").ok().line()

	// The kill comes once the first file has changed. Should the write have ended by then, the rest holds too.
	writer := w.begin("", "perclst", strings.Fields(undo)[1:]...)
	for w.read("f1000") != "new\n" && len(w.processes()) > 0 {
		continue
	}
	_ = writer.cmd.Process.Kill()
	writer.wait()
	if w.read("f2500") == "old\n" {
		w.contains(w.perclst("restore").ok().stderr, "was interrupted", "perclst restore --files ")
	}

	redo := w.sh(undo + " --jq .undo_command").ok().line()
	const versions = "find . -type f ! -path './.git/*' | xargs cat | uniq -c | tr -d ' '"
	w.equal(w.sh(versions).ok().line(), "1501new")
	w.sh(redo).ok()
	w.equal(w.sh(versions).ok().line(), "1501old")
	w.lacks(w.perclst("restore").ok().stderr, "interrupted")
}
