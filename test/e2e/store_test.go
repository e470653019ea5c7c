package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"perclst/lib/text"
)

func uuidOf(n int) string { return fmt.Sprintf("%08d-0000-4000-8000-000000000000", n) }

// oldRecord stores a session as the TypeScript perclst would; fields go in before its own.
func (w *world) oldRecord(n int, created, fields string) string {
	w.write("~/.perclst/sessions/"+uuidOf(n)+".json", fmt.Sprintf(`{
  %s
  "id": %q,
  "created_at": %q,
  "updated_at": %[3]q,
  "claude_session_id": %[2]q,
  "working_dir": %[4]q,
  "metadata": {"labels": ["old"], "status": "completed", "theirs": [1.0]}
}`, fields, uuidOf(n), created, w.dir))
	return uuidOf(n)
}

const longAgo = "2025-01-01T12:00:00.000Z"

func (w *world) listed(args ...string) string {
	w.Helper()
	return w.perclst(append(args, "--jq", `map(.name // .id[7:8])|join(" ")`)...).ok().line()
}

func TestListAndLabels(t *testing.T) {
	w := newWorld(t)
	w.oldRecord(1, longAgo, `"name":"日本語のとても長いセッション名前がここに続いていきます、まだまだ続いていきます、まだまだまだ",`)
	w.oldRecord(2, "2025-01-02T12:00:00Z", `"name":"Fix-\u001b[2Jbug",`)
	w.in("other").perclst("start", "hi", "-n", "fresh", "-l", "a").ok()
	w.perclst("resume", "fresh", "hi", "-l", "b", "-l", "a").ok()
	w.equal(w.record("fresh").Get("labels").Raw, `["a","b"]`)
	w.equal(w.perclst("tag", "fresh", "c", "d", "--jq", ".labels").ok().line(), `["c","d"]`)
	w.equal(w.perclst("rename", "fresh", "new", "--label", "e", "--jq", ".labels").ok().line(), `["e"]`)
	w.equal(w.listed("list", "--label", "e"), "new")
	w.equal(w.listed("list", "--like", "NE", "--status", "Completed"), "new")
	w.equal(w.listed("list", "--status", "failed"), "")
	w.equal(w.in("other").listed("list", "--here"), "new")
	w.contains(w.perclst("list").ok().stdout,
		"\tnew\tcompleted\tnow\t"+w.dir+"/other\te\tnow\t\thi\n00000002\tFix-\\x1b[2Jbug\t")

	lines := strings.Split(strings.TrimSpace(w.with("NO_COLOR=1",
		"LANG=ja_JP.UTF-8").terminal("perclst list").exits(0)), "\r\n")
	w.equal(len(lines), 4)
	for _, line := range lines[1:] {
		before, _, _ := strings.Cut(line, "completed")
		w.equal([]any{text.Width(before), text.Width(line) <= 100}, []any{strings.Index(lines[0], "STATUS"), true})
	}
}

func TestRunningSessionIsNeverDeleted(t *testing.T) {
	w := newWorld(t)
	idle := w.oldRecord(1, longAgo, "")
	w.model.On("CUE", bash("touch begun; until [ -e go ]; do sleep 0.05; done"))
	running := w.begin("", "perclst", "start", "CUE", "-n", "s", "--yes")
	w.awaitFile("begun")
	w.perclst("delete", idle, "s").fails(4, "session_busy")
	w.equal(w.listed("sweep", "--here", "--force", "--purge"), "1")
	w.write("go", "")
	running.wait().ok()
	w.equal(w.listed("list"), "s")
}

func TestTrash(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "REMEMBER", "-n", "s", "-l", "x").ok()
	before := w.record("s")
	id, theirs := before.Get("id").Str, before.Get("transcript_path").Str
	w.write("~/.perclst/config.json", "{}")
	w.perclst("delete", id[:2]).fails(3, "session_not_found")
	w.perclst("chat", "s").fails(5, "no_terminal")
	before = w.record("s")
	w.equal(before.Get("status").Str, "completed")
	w.perclst("delete", "s", "../config").fails(3, "session_not_found")
	w.perclst("delete", "s").ok()
	w.equal([]any{w.listed("list"), w.listed("restore"), w.exists(theirs)}, []any{"", "s", true})
	w.equal(w.perclst("import", "--all").ok().stdout, "")
	halfMade := w.write("~/.perclst/transcripts/"+id+"/.copying-X", "half")
	w.must(os.Chtimes(halfMade, time.Time{}, time.Now().AddDate(0, 0, -2)))
	w.equal(w.perclst("gc", "--jq", ".sessions_purged").ok().line(), "0")
	w.equal(w.exists(halfMade), false)
	w.perclst("restore", "s").ok()
	w.equal(w.record("s").Raw, before.Raw)

	w.perclst("delete", "s").ok()
	w.must(os.Remove(theirs))
	w.perclst("start", "usurper", "-n", "s").ok()
	w.perclst("restore", "s").fails(4, "name_taken", "--name")
	w.perclst("restore", "s", "--name", "back").ok()
	w.contains(w.ask("back", "again").Conversation(), "REMEMBER")

	w.perclst("delete", "s", "--purge").ok()
	w.perclst("delete", "back").ok()
	w.equal(w.listed("restore"), "back")
	w.must(os.Remove(theirs))
	w.must(os.Chtimes(w.path("~/.perclst/trash/"+id+".json"), time.Time{}, time.Now().AddDate(0, 0, -31)))
	w.equal(w.perclst("gc", "--jq", "[.sessions_purged, .freed_bytes > 1000]").ok().line(), "[1,true]")
	w.equal(w.sh("cd ~/.perclst && find sessions trash transcripts -type f ! -name .own-copies").ok().stdout, "")
}

func TestCoreSessionOutlivesClaudesCopy(t *testing.T) {
	w := newWorld(t)
	w.busySession()
	w.ask("s", "TURN-TWO")
	child := w.perclst("rewind", "s", "0").ok().line()
	figures := func(session string) string {
		return w.perclst("analyze", session, "--jq", ".turns_breakdown").ok().line()
	}
	whole := figures("s")
	w.must(os.RemoveAll(w.path("~/.claude/projects")))
	w.equal(figures("s"), whole)
	w.contains(w.ask("s", "TURN-PLAIN 3").Conversation(), "TURN-ONE", "ANSWER-TWO")

	for i, replace := range []string{"head -n 4", "tail -n 6", "true <"} {
		path := w.record("s").Get("transcript_path").Str
		w.sh(fmt.Sprintf("%s %s >../new && mv ../new %[2]s", replace, path)).ok()
		w.equal(w.perclst("show", "s", "--jq", "length").ok().line(), strconv.Itoa(3+i))
		w.contains(w.ask("s", "TURN-PLAIN").Conversation(), "TURN-ONE", "TURN-PLAIN 3")
	}

	path := w.record("s").Get("transcript_path").Str
	w.sh(fmt.Sprintf("perclst-transcript redact --pattern ANSWER-ONE %s >../new && mv ../new %[1]s", path)).ok()
	w.lacks(w.ask("s", "TURN-PLAIN last").Conversation(), "ANSWER-ONE") // a deliberate rewrite stands
	w.lacks(w.ask(w.perclst("rewind", "s", "1").ok().line(), "TURN-PLAIN").Conversation()+
		w.perclst("export", "s").ok().stdout, "ANSWER-ONE")
	w.must(os.RemoveAll(w.path("~/.claude/projects")))
	w.contains(w.perclst("show", "s").ok().stdout, "ANSWER-ONE", "TURN-PLAIN last")

	w.perclst("delete", "s", "--purge").ok()
	w.equal(figures(child), whole)
	w.contains(w.ask(child, "TURN-PLAIN").Conversation(), "ANSWER-TWO")
}

func TestChat(t *testing.T) {
	w := newWorld(t)
	there := w.in("there")
	there.perclst("start", "EARLIER", "-n", "s", "-p", "conductor").ok()
	w.must(os.RemoveAll(w.path("~/.claude/projects")))
	w.write("~/.claude.json",
		fmt.Sprintf(`{"hasCompletedOnboarding":true,"theme":"dark","customApiKeyResponses":{"approved":["dummy-key"]},
		"projects":{%q:{"hasTrustDialogAccepted":true}}}`, there.dir))
	w.model.On("TYPED", there.goRules(), say("CHAT-ANSWER"))
	term := w.terminal("perclst chat s --model haiku")
	term.expect("EARLIER")
	w.perclst("resume", "s", "x").fails(4, "session_busy")
	typeLine := func(line string) {
		term.send(line)
		term.expect(line)
		time.Sleep(300 * time.Millisecond) // an Enter that follows at once counts as pasted
		term.send("\r")
	}
	typeLine("TYPED")
	term.expect("CHAT-ANSWER")
	typeLine("/exit")
	term.exits(0)
	w.must(os.RemoveAll(w.path("~/.claude/projects")))
	w.contains(w.ask("s", "back").Conversation(), "EARLIER", "CHAT-ANSWER", "GO-RULES")
	w.contains(w.lastRequest().Get("model").Str, "haiku")
}

func TestTypeScriptStore(t *testing.T) {
	w := newWorld(t)
	w.model.On("FIRST", say("KEEP-THIS"))
	w.sh(fmt.Sprintf("claude -p FIRST --session-id %s && claude -p SECOND --resume %[1]s", uuidOf(1))).ok()
	w.oldRecord(1, longAgo, `"name":"twin", "future":{"b":1,"a":2},`)
	last := w.sh(`jq -r 'select(.message.content[0]?.text? == "KEEP-THIS").uuid' ~/.claude/projects/*/*.jsonl`).
		ok().line()
	w.oldRecord(2, "2025-02-01T00:00:00Z",
		fmt.Sprintf(`"name":"twin","rewind_source_claude_session_id":%q,"rewind_to_message_id":%q,`, uuidOf(1), last))
	w.oldRecord(3, longAgo, `"name":"lost",`)

	w.equal(w.record("twin").Get("id").Str, uuidOf(2))
	w.perclst("delete", "twin").fails(2, "ambiguous_session")
	w.equal(w.perclst("show", "twin", "--jq", "map(.prompt)").ok().line(), `["FIRST"]`)
	request := w.ask("twin", "THIRD").Conversation()
	w.contains(request, "KEEP-THIS")
	w.lacks(request, "SECOND")
	w.lacks(w.ask(uuidOf(1), "FOURTH").Conversation(), "THIRD")
	w.contains(w.read("~/.perclst/sessions/"+uuidOf(1)+".json"), `"future":{"b":1,"a":2}`, `"theirs": [1.0]`,
		`"created_at": "`+longAgo, `"version":1`)

	w.perclst("resume", "lost", "x").fails(3, "transcript_not_found")
	w.contains(w.perclst("summarize", "--like", "lost").ok().stdout, "lost\tno transcript")
}

func TestDamagedRecords(t *testing.T) {
	w := newWorld(t)
	w.oldRecord(1, longAgo, "")
	newer := "~/.perclst/sessions/" + w.oldRecord(2, longAgo, `"version":2,`) + ".json"
	before := w.read(newer)
	w.perclst("rename", uuidOf(2), "x").fails(2, "invalid_input", "version 2")
	w.equal(w.read(newer), before)
	for name, content := range map[string]string{"torn": `{"id":"to`, "empty": "", "null": "null",
		"deep": strings.Repeat("[", 1<<20)} {
		w.write("~/.perclst/sessions/"+name+".json", content)
		got := w.perclst("list", "--jq", "length").ok()
		w.equal(got.line(), "2")
		w.contains(got.stderr, "bad_record", name+".json")
		w.perclst("delete", name).ok()
		w.perclst("delete", name, "--purge").ok()
	}
	w.equal(w.perclst("list").ok().stderr+w.perclst("restore").ok().stderr, "")
}

func TestFiftyWritersLoseNoUpdate(t *testing.T) {
	w := newWorld(t)
	id := w.oldRecord(1, longAgo, "")
	w.sh(`for i in $(seq 50); do perclst import ` + id + ` --label "l$i" || echo failed >&2 & done; wait`).ok()
	w.equal(w.record(id).Get("labels.#").Raw, "51")
}

func TestFullDiskKeepsTheOldRecord(t *testing.T) {
	w := newWorld(t)
	id := w.oldRecord(1, longAgo, `"name":"before",`)
	w.sh("ulimit -f 0; perclst rename before after").fails(1, "failed", "was not changed")
	w.sh("ulimit -f 0; perclst start hi").fails(1, "failed")
	w.equal(w.sh("ls -A ~/.perclst/sessions").line(), id+".json")
	w.equal(w.listed("list"), "before")
	w.sh("ulimit -f 0; perclst delete --purge before").ok()
}

func TestKillsAtRandomMomentsLeaveNothingHalfDone(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "PARENT", "-n", "s").ok()
	parent := w.record("s").Get("id").Str
	other := anotherWorld(t)
	other.perclst("start", "BUNDLED", "-n", "b").ok()
	w.write("b.tar", other.perclst("export", "b").ok().stdout)
	random := rand.New(rand.NewPCG(7, 7))
	for i := range 200 {
		within := 8 * time.Millisecond
		if i%25 == 0 {
			within = 600 * time.Millisecond
		}
		j := w.begin("", "perclst", [][]string{
			{"start", "hi"}, {"rename", parent, fmt.Sprint("s", i)}, {"rewind", parent, "0"}, {"import", "b.tar"},
			{"sweep", "--force", []string{"--anon-only", "--like=b"}[i/5%2], []string{"--purge", "--here"}[i/10%2]},
		}[i%5]...)
		time.Sleep(time.Duration(random.Int64N(int64(within))))
		_ = syscall.Kill(j.cmd.Process.Pid, syscall.SIGKILL)
		j.wait()
		got := w.perclst("summarize", "--jq",
			`.sessions|map(select(.status == "active" or .turns_breakdown.user_instructions != 1))`).ok()
		w.equal(got.stderr+got.line(), "[]")
	}
	w.awaitNoProcess()
	for _, id := range strings.Fields(w.perclst("restore", "--jq", ".[].id").ok().stdout) {
		w.perclst("restore", id)
		w.equal(w.perclst("show", id, "--jq", "length").ok().line(), "1")
	}
}

func TestAnUnbalancedStoredDenialSaysHowToGetOut(t *testing.T) {
	w := newWorld(t)
	w.perclst("start", "hi", "--name", "s", "--disallowed-tools", "Bash(rm *)").ok()
	path := w.path("~/.perclst/sessions/" + w.record("s").Get("id").Str + ".json")
	sound := w.read(path)
	w.write(path, strings.Replace(sound, "Bash(rm *)", "Bash(rm *", 1))
	w.perclst("resume", "s", "again").fails(2, "invalid_input", "unbalanced", "disallowed_tools", path)
	w.write(path, sound)
	w.perclst("resume", "s", "again").ok()
}
