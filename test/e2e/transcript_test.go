package e2e

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"perclst/test/model"
)

// prefix is a request's system prompt, tools and messages without cache markers, which move from call to call.
func (w *world) prefix(request model.Request) string {
	return w.feed(request.Raw, "jq", "-c", `del(..|.cache_control?) | .system[1:], .tools,
		(.messages[] | .content |= if type == "string" then [{type: "text", text: .}] else . end)`).ok().stdout
}

// ask resumes a session and returns the first request that the prompt caused.
func (w *world) ask(session, prompt string) model.Request {
	w.Helper()
	before := len(w.model.Requests())
	w.perclst("resume", session, prompt, "--yes").ok()
	return w.model.Requests()[before]
}

const pixel = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="

// busySession is a session named s with thinking, parallel tools, an image, an error and a subagent.
func (w *world) busySession() {
	image, _ := base64.StdEncoding.DecodeString(pixel)
	w.model.On("TURN-ONE", model.Step{Thinking: "THOUGHT", Calls: []model.Call{
		readCall(w.write("big.txt", strings.Repeat("a line of the big file\n", 400))),
		readCall(w.write("dot.png", string(image))), readCall(w.path("missing")),
	}}, calls(writeCall(w.path("out.txt"), "x")), say("ANSWER-ONE"))
	w.model.On("TURN-TWO", subagent("CHILD", false), say("ANSWER-TWO"))
	w.model.On("CHILD", bash("echo from-child"))
	w.model.On("TURN-PLAIN", say("ANSWER-PLAIN"))
	w.perclst("start", "TURN-ONE", "-n", "s", "-l", "team", "-p", "conductor", "--yes").ok()
}

func TestCoreRewindSendsTheParentsExactPrefix(t *testing.T) {
	w := newWorld(t)
	w.skill(".claude", "texts", "paths: big.txt", "INJECTED-RULE")
	w.busySession()
	prompts := []string{"TURN-TWO", "TURN-PLAIN a", "/compact", "TURN-PLAIN b", "TURN-PLAIN c"}
	var requests []model.Request
	for _, prompt := range prompts {
		requests = append(requests, w.ask("s", prompt))
	}
	w.equal(w.perclst("rewind", "--list", "s", "--jq", "map([.index, .prompt, .answer, (.files|length)])").ok().line(),
		`[[0,"TURN-PLAIN c","ANSWER-PLAIN",0],[1,"TURN-PLAIN `+
			`b","ANSWER-PLAIN",0],[2,"/compact","",0],[3,"TURN-PLAIN `+
			`a","ANSWER-PLAIN",0],[4,"TURN-TWO","ANSWER-TWO",0],[5,"TURN-ONE","ANSWER-ONE",1]]`)
	path := w.record("s").Get("transcript_path").Str
	parent := w.read(path)
	for i, prompt := range prompts {
		id := w.perclst("rewind", "s", fmt.Sprint(len(prompts)-i)).ok().line()
		w.equal(w.perclst("analyze", id, "--jq", "[.subagents.api_calls, .compactions, .cost_usd]").ok().line(),
			[]string{"[0,0,null]", "[2,0,null]", "[2,0,null]", "[2,1,null]", "[2,1,null]"}[i])
		if got, want := w.prefix(w.ask(id, prompt)), w.prefix(requests[i]); got != want && prompt != "/compact" {
			w.equal(w.sh(fmt.Sprintf("diff %s %s", w.write("got", got), w.write("want", want))).stdout, "")
		}
	}
	w.equal(w.read(path) == parent, true)
	w.perclst("rewind", "s", "7").fails(2, "invalid_input", "0 to 6")
	w.perclst("rewind", "s", "-1").fails(2, "invalid_input", "0 to 6")
}

func TestRewoundSessionsAreSessions(t *testing.T) {
	w := newWorld(t)
	w.busySession()
	w.ask("s", "TURN-TWO")
	w.sh(`perclst resume $(perclst rewind s 1 --name again) "TURN-PLAIN"`).ok()
	w.equal(w.record("again").Get("[procedure,labels,parent_session_id]").Raw,
		`["conductor",["team"],`+w.record("s").Get("id").Raw+`]`)
	w.perclst("rewind", "s", "1", "--name", "again").fails(4, "name_taken")

	w.equal(w.perclst("fork", "again", "TURN-PLAIN fork", "-n", "forked", "--jq", ".name").ok().line(), "forked")
	w.contains(w.lastRequest().Conversation(), "ANSWER-ONE", "ANSWER-PLAIN")
	w.lacks(w.lastRequest().Conversation(), "TURN-TWO")
	w.equal(w.perclst("show", "again", "--jq", "map(.prompt)").ok().line(), `["TURN-ONE","TURN-PLAIN"]`)
	w.perclst("fork", "s", "x", "--", "--no-such-flag").fails(2, "usage")
	w.perclst("fork", "s", "x", "-p", "missing").fails(3, "procedure_not_found")
	w.equal(w.perclst("list", "--jq", "length").ok().line(), "3")
	w.equal(w.perclst("summarize", "--jq", "[.sessions[], .total | .turns_breakdown.api_calls]").ok().line(),
		"[5,4,7,9]")

	empty := w.perclst("rewind", "s", "2").ok().line()
	w.equal(w.perclst("show", empty, "-f", "json").ok().line(), "[]")
	w.lacks(w.ask(empty, "fresh").Conversation(), "TURN-ONE")
	w.contains(w.ask(empty, "more").Conversation(), "fresh")
}

func TestReadingASession(t *testing.T) {
	w := newWorld(t)
	w.busySession()
	w.ask("s", "TURN-TWO")
	analysis := w.perclst("analyze", "s", "-f", "json").ok().json()
	w.equal(analysis.Get("turns_breakdown").Raw,
		`{"user_instructions":2,"commands":0,"api_calls":7,"tool_calls":6,"tool_results":6,"total":21}`)
	w.equal(analysis.Get("[tokens.input_total,tokens.context_window,tools,errors_by_tool,procedure,status,"+
		"subagents.tool_calls]").Raw,
		`[700,100,{"Agent":1,"Bash":1,"Read":3,"Write":1},{"Read":1},"conductor","completed",1]`)
	w.equal(analysis.Get(`tool_uses.#(is_error==true).label`).Str, "Read("+w.path("missing")+")")
	w.equal(fmt.Sprintf("%.4f", analysis.Get("cost_usd").Float()), "0.0056")
	w.contains(w.perclst("analyze", "s", "--print-detail").ok().stdout, "Largest tool results", "big.txt", "█",
		"subagents", "$0.0056", "THOUGHT")

	w.contains(w.perclst("show", "s").ok().stdout, "turn 1", "> TURN-ONE", "THOUGHT", "● Write(", "ANSWER-TWO")
	w.equal(w.perclst("show", "s", "--order", "desc", "--length", "6", "--jq", "map(.prompt)").ok().line(),
		`["TURN-T…","TURN-O…"]`)
	w.lacks(w.perclst("show", "s", "--tail", "1").ok().stdout, "TURN-ONE")
	w.contains(w.perclst("show", "s", "--head", "1", "-f", "markdown").ok().stdout, "## Turn 1",
		"> TURN-ONE", "**Write**")

	w.equal(w.perclst("grep", "-i", "answer-o").ok().stdout, "s\t1\tanswer\tANSWER-ONE\n")
	w.equal(w.perclst("grep", "out.txt").ok().stdout, "")
	w.equal(w.perclst("grep", "out.txt", "--tools", "--jq", "map(.where)").ok().line(), `["tool_use","tool_result"]`)

	path := w.record("s").Get("transcript_path").Str
	w.equal(w.feed("", "perclst-transcript", "turns",
		path).ok().events().Get("#.[index,thinking,answer,tool_calls.#,usage.output_tokens]").Raw,
		`[[1,["THOUGHT"],"ANSWER-ONE",4,60],[0,[],"ANSWER-TWO",1,40]]`)
	w.equal(w.feed("", "perclst-transcript", "turns", path, "--jq", ".prompt").ok().stdout, "TURN-ONE\nTURN-TWO\n")
	writes := w.feed(w.read(path), "perclst-transcript", "filter", "--tool", "Write").ok()
	w.equal(writes.events().Get("#.type").Raw, `["assistant","user"]`)
	w.contains(w.read(path), strings.SplitAfter(writes.stdout, "\n")...)
	for _, query := range []string{`select(.type=="assistant")|.message.usage`, `.uuid != null`,
		`.message.content[]?|select(.name?)|[.name,.input]`} {
		w.equal(w.feed("", "perclst-transcript", "filter", "--jq", query, path).ok().stdout,
			w.feed("", "jq", "-c", query, path).ok().stdout)
	}
	w.feed("", "perclst-transcript", "filter", "--jq", ".type|keys", path).fails(2, "invalid_input", "line 1")
	w.feed("", "perclst-transcript", "stats", "nothing.jsonl").fails(3, "transcript_not_found")
	w.equal(w.sh("perclst-transcript filter "+path+" | head -c1").ok().stderr, "")
}

// resumeRewritten has claude resume what a verb makes of the transcript, and returns the request.
func (w *world) resumeRewritten(content string, verb ...string) (string, model.Request) {
	w.Helper()
	rewritten := w.feed(content, "perclst-transcript", verb...).ok().stdout
	w.feed(rewritten, "perclst-transcript", "check").ok()
	w.feed("", "env", "claude", "-p", "TURN-PLAIN", "--resume", w.write("../"+verb[0]+
		"/11111111-1111-4111-8111-11111111111"+fmt.Sprint(len(verb[0]))+".jsonl", rewritten)).ok()
	return rewritten, w.lastRequest()
}

func TestClaudeResumesEveryRewrite(t *testing.T) {
	w := newWorld(t)
	w.busySession()
	secret := "sk-ant-api03-" + strings.Repeat("Zx9", 12)
	w.model.On("LEAK", model.Step{Thinking: "it is " + secret, Calls: bash("echo " + secret).Calls}, say("saw "+secret))
	w.ask("s", "LEAK "+secret+" for client-42")
	content := w.read(w.record("s").Get("transcript_path").Str)

	rewritten, request := w.resumeRewritten(content, "redact", "--pattern", `client-\d+`)
	w.lacks(rewritten+request.Raw, "Zx9Zx9", "client-42")
	w.contains(request.Raw, "saw [REDACTED]", "THOUGHT", pixel)

	rewritten, request = w.resumeRewritten(content, "trim", "--drop-usage")
	w.equal(len(rewritten) < len(content)*3/4, true)
	w.contains(request.Raw, "characters trimmed", "[image removed]", "ANSWER-ONE", "saw sk-ant")
	w.lacks(request.Raw, "THOUGHT", pixel)

	_, request = w.resumeRewritten(content, "cut", "--drop", "1", "--session-id",
		"11111111-1111-4111-8111-111111111113")
	w.contains(request.Raw, "ANSWER-ONE")
	w.lacks(request.Raw, "LEAK")

	var damaged strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(content, "saw sk", `saw \ud83d`)) {
		if gjson.Get(line, "message.content.0.text").Str == "ANSWER-ONE" {
			line = line[:40] + "\n"
		}
		damaged.WriteString(line)
	}
	w.contains(w.feed(damaged.String(), "perclst-transcript", "check").fails(1, "check_failed").stdout, "bad_line",
		"broken_parent", "lone_surrogate")
	_, request = w.resumeRewritten(damaged.String(), "repair")
	w.contains(request.Conversation(), "TURN-ONE", "saw \uFFFD")
}

func TestImportFindsAnyDirectory(t *testing.T) {
	w := newWorld(t)
	w = w.with("CLAUDE_CONFIG_DIR=" + w.root + "/config")
	var ids []string
	for _, dir := range []string{"a.b c", "日本語", strings.Repeat("long/", 50)} {
		there := w.in(dir)
		id := there.sh(`claude -p "made by hand" --output-format json`).ok().json().Get("session_id").Str
		ids = append(ids, id)
		if dir == "a.b c" {
			continue
		}
		w.equal(w.perclst("import", id, "-n", dir[:3], "--label", "x", "y", "--jq", ".working_dir").ok().line(),
			there.dir)
		w.contains(w.ask(w.perclst("rewind", id, "0").ok().line(), "go on").Conversation(), "made by hand")
	}
	w.equal(w.perclst("import", ids[1], "--jq", "[.outcome, .labels]").ok().line(), `["unchanged",["x","y"]]`)
	w.equal(w.perclst("import", "--all", "--jq", ".[].session_id").ok().line(), ids[0])
	w.equal(w.perclst("import", "--all", "-f", "json").ok().line(), "[]")
	w.equal(w.perclst("import", ids[0], "--cwd", ".", "--jq", ".working_dir").ok().line(), w.dir)
	w.contains(w.ask(ids[0], "moved").Conversation(), "made by hand")
	w.perclst("import", "11111111-1111-4111-8111-111111111111").fails(3, "transcript_not_found")
}
