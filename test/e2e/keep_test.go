package e2e

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

func TestCoreOverwritingClaudesFileLosesNothing(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "FIRST-TURN", "-n", "s").ok()
	const mistake = `file=$(perclst resolve s --jq .transcript_path); perclst-transcript trim "$file" >"$file"`
	w.sh(mistake)
	w.sh(mistake) // now the kept copy is the only one
	w.must(os.RemoveAll(w.path("~/.claude/projects")))
	w.sh(mistake)
	w.contains(w.ask("s", "more").Conversation(), "FIRST-TURN")
}

func TestResolveHandsOutASpareWhenClaudesFolderIsUnusable(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "FIRST-TURN", "-n", "s").ok()
	w.sh("rm -r ~/.claude/projects && touch ~/.claude/projects").ok()
	path := w.record("s").Get("transcript_path").Str
	w.contains(w.read(path), "FIRST-TURN")
	w.write(path, "")
	w.contains(w.perclst("show", "s").ok().stdout, "FIRST-TURN")
}

func TestAStoreOfHardLinksIsConverted(t *testing.T) {
	w := newWorld(t)
	w.model.On("SPILL", bash("seq 30000"))
	for n := 1; n <= 2; n++ {
		id := w.oldRecord(n, longAgo, `"version":1,`)
		w.with("id=" + id).sh(`set -e; claude -p SPILL --allowedTools Bash --session-id $id
			kept=~/.perclst/transcripts/$id; mkdir -p $kept/$id/tool-results
			ln ~/.claude/projects/*/$id.jsonl $kept
			ln ~/.claude/projects/*/$id/tool-results/* $kept/$id/tool-results`).ok()
	}
	w.perclst("show", uuidOf(1)).ok()
	w.equal(w.sh("find ~/.perclst/transcripts -type f -links +1").ok().stdout, "")
	w.sh(`for file in $(find ~/.claude/projects -type f); do : >$file; done`).ok()
	w.contains(w.savedOutput(uuidOf(2)), "\n29999\n")
}

func TestTheFullestFolderIsReadAndResumed(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "FIRST-TURN", "-n", "s").ok()
	record := w.record("s")
	w.with("id="+record.Get("id").Str, "file="+record.Get("transcript_path").Str).sh(`set -e
		cp $file ../stale; claude -p SECOND-TURN --resume $id
		mkdir ~/.claude/projects/other; mv $file ~/.claude/projects/other; cp ../stale $file`).ok()
	w.contains(w.perclst("show", "s").ok().stdout, "SECOND-TURN")
	w.contains(w.ask("s", "more").Conversation(), "FIRST-TURN", "SECOND-TURN")
}

func TestAFullStoreLeavesTheKeptCopyWhole(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "FIRST-TURN", "-n", "s").ok()
	id := w.record("s").Get("id").Str
	kept := w.path("~/.perclst/transcripts/" + id + "/" + id + ".jsonl")
	before := w.read(kept)
	w.sh(`claude -p "SECOND-TURN $(seq 2000)" --resume ` + id).ok()
	// The unit of ulimit differs between the systems' sh, but not between versions of bash.
	got := w.feed("", "bash", "-c", fmt.Sprintf("ulimit -f %d; perclst show s", len(before)/1024+1)).ok()
	w.contains(got.stderr+got.stdout, "not_kept", "SECOND-TURN")
	w.equal(w.read(kept), before)
	w.perclst("show", "s").ok()
	w.contains(w.read(kept), "SECOND-TURN")
}

// savedOutput resumes a session and reads the file that its conversation names.
func (w *world) savedOutput(session string) string {
	w.Helper()
	w.model.On("PLAIN", say("fine"))
	named := regexp.MustCompile(`saved to: (/.*?\.txt)`).FindStringSubmatch(w.ask(session, "PLAIN").Raw)
	if named == nil {
		w.Fatal("the conversation names no saved output")
	}
	return w.read(named[1])
}

func TestCoreSavedOutputIsWhereTheConversationSays(t *testing.T) {
	w := newWorld(t)
	w.model.On("SPILL", bash("seq 30000"))
	w.perclst("start", "SPILL", "-n", "s", "--yes").ok()
	w.perclst("rewind", "s", "0", "-n", "child").ok()
	w.perclst("delete", "s", "--purge").ok()
	w.must(os.RemoveAll(w.path("~/.claude/projects")))
	w.contains(w.savedOutput("child"), "\n29999\n")

	w.sh("rm -r ~/.claude/projects/*/*/tool-results").ok() // claude sweeps these while the transcript is fresh
	bundle := w.perclst("export", "child").ok().stdout
	w.must(os.RemoveAll(w.path("~/.claude")))
	there := anotherWorld(t)
	there.feed(bundle, "perclst", "import", "-", "--cwd", ".").ok()
	there.contains(there.savedOutput("child"), "\n29999\n")
	w.equal(w.exists("~/.claude"), false)
}

func TestResolveHandsOutASpareWhenNothingCanBeKept(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "FIRST-TURN", "-n", "s").ok()
	w.sh("rm -r ~/.perclst/transcripts && touch ~/.perclst/transcripts").ok()
	w.write(w.record("s").Get("transcript_path").Str, "")
	w.contains(w.ask("s", "more").Conversation(), "FIRST-TURN")
}

func TestCoreTheLaterOfTwoBranchesResumes(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "FIRST-TURN", "-n", "s").ok()
	record := w.record("s")
	id := record.Get("id").Str
	shell := w.with("id="+id, "file="+record.Get("transcript_path").Str)
	shell.sh("cp $file ../base && claude -p EARLY-BRANCH --resume $id && mv $file ../early && cp ../base $file").ok()
	w.ask("s", "LATE-BRANCH")
	shell.sh("mkdir ~/.claude/projects/other && cp ../early ~/.claude/projects/other/$id.jsonl").ok()
	conversation := w.ask("s", "more").Conversation()
	w.contains(conversation, "FIRST-TURN", "LATE-BRANCH")
	w.lacks(conversation, "EARLY-BRANCH")
	w.contains(w.read("~/.perclst/transcripts/"+id+"/"+id+".jsonl"), "EARLY-BRANCH")
}
