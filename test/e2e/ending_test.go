package e2e

import (
	"fmt"
	"strconv"
	"syscall"
	"testing"
	"time"

	"perclst/test/model"
)

func usageLimit(resets time.Time) model.Step {
	return model.Step{Status: 429, ErrorType: "rate_limit_error", Text: "limit", Headers: map[string]string{
		"anthropic-ratelimit-unified-status":               "rejected",
		"anthropic-ratelimit-unified-reset":                fmt.Sprint(resets.Unix()),
		"anthropic-ratelimit-unified-representative-claim": "five_hour",
	}}
}

func (w *world) subscriber() *world {
	return w.with("ANTHROPIC_API_KEY=", "CLAUDE_CODE_OAUTH_TOKEN=dummy-token")
}

func TestCoreAPIFailures(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		status          int
		kind, text      string
		exit            int
		code, mentioned string
	}{
		{401, "authentication_error", "invalid x-api-key", 8, "auth_failed", "API key"},
		{403, "permission_error", "OAuth authentication is currently not allowed for this organization", 8,
			"auth_failed", ""},
		{400, "invalid_request_error", "Your credit balance is too low", 8, "billing", "balance"},
		{429, "rate_limit_error", "slow down", 7, "rate_limited", "slow down"},
		{529, "overloaded_error", "Overloaded", 7, "overloaded", "verloaded"},
		{500, "api_error", "boom", 7, "overloaded", "boom"},
		{404, "not_found_error", "model: nope", 1, "agent_failed", "model"},
		{400, "invalid_request_error", "prompt is too long: 9 tokens > 1 maximum", 1, "agent_failed", "too long"},
	} {
		t.Run(c.text, func(t *testing.T) {
			w := newWorld(t).with("CLAUDE_CODE_MAX_RETRIES=0")
			w.model.On("CUE", model.Step{Status: c.status, ErrorType: c.kind, Text: c.text})
			got := w.perclst("start", "CUE", "-n", "s", "-f", "json").fails(c.exit, c.code, c.mentioned)
			w.equal(got.json().Get("[status,code,content]").Raw, `["failed","`+c.code+`",""]`)
			w.equal(got.failure().Get("retryable").Bool(), c.exit == 7)
			w.equal(w.record("s").Get("status").Str, "failed")
			w.model.On("AGAIN", say("better"))
			w.perclst("resume", "s", "AGAIN").ok()
		})
	}
}

func TestCoreBadKeyIsNotRetriedForMinutes(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", model.Step{Status: 401, ErrorType: "authentication_error", Text: "invalid x-api-key"})
	w.perclst("start", "CUE").fails(8, "auth_failed", "401")
	w.equal(len(w.model.Requests()) <= 4, true)
	w.with("ANTHROPIC_API_KEY=").perclst("start", "hi").fails(8, "auth_failed", "login")
}

func TestCoreSubscriptionLimitSaysWhenItResets(t *testing.T) {
	w := newWorld(t).subscriber()
	resets := time.Now().Add(3 * time.Hour).UTC()
	w.model.On("CUE", usageLimit(resets))
	w.equal(w.perclst("start", "CUE").fails(7, "rate_limited").failure().Get("resets_at").Str,
		resets.Format(time.RFC3339))
}

func TestCoreEndingsThatClaudeDecides(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("ls"), bash("ls"), bash("ls"))
	w.perclst("start", "CUE", "--", "--max-turns", "1").fails(6, "limit_reached")
	w.perclst("start", "CUE", "--", "--max-budget-usd", "0.00001").fails(6, "limit_reached")
	w.userHook("UserPromptSubmit", "exit 2")
	w.perclst("start", "CUE").fails(1, "agent_failed", "never reached the model")
	w.perclst("start", "/etc/hosts: what is this?").fails(1, "agent_failed", "never reached the model")
}

func TestBackgroundSubagentFinishesAndCanAsk(t *testing.T) {
	w := newWorld(t)
	slow := bash("touch by-subagent")
	slow.DelayMS = 3500 // past the time that a silent claude is given
	w.model.On("PARENT", subagent("CHILD", true), say("launched"), say("it finished"))
	w.model.On("CHILD", slow)
	term := w.terminal("perclst start PARENT --jq .usage.input_tokens")
	w.contains(term.answer("y"), "subagent", "touch by-subagent")
	w.contains(term.exits(0), "500")
	w.equal(w.exists("by-subagent"), true)
}

const fakeStart = `echo '{"type":"system","subtype":"init","session_id":"11111111-1111-4111-8111-111111111111"}'
echo 'not json'; echo '{"type":"from-the-future"}'
`

const fakeResult = `read -r _; read -r _; read -r prompt
mkdir -p ~/.claude/projects/p; echo "$prompt" >~/.claude/projects/p/11111111-1111-4111-8111-111111111111.jsonl
echo '{"type":"result","subtype":"success","is_error":false,"result":"fine","terminal_reason":"completed"}'
`

func TestMisbehavingClaude(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		exit   int
	}{
		"never exits":            {fakeStart + fakeResult + "trap '' TERM; sleep 1000", 0},
		"leaves its output open": {fakeStart + fakeResult + "sleep 5 &", 0},
		"exits 0 with no result": {fakeStart, 1},
		"dies in a second turn":  {fakeStart + fakeResult + fakeStart, 1},
		"fails after a result":   {fakeStart + fakeResult + "exit 3", 1},
		"is idle with no result": {fakeStart +
			`echo '{"type":"system","subtype":"session_state_changed","state":"idle"}'; cat >/dev/null`, 1},
		"is killed":                 {fakeStart + "sleep 1000 & kill -9 $$", 1},
		"closes output, then hangs": {fakeStart + "exec sleep 1000 >&-", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.script("claude", c.script)
			w.equal(w.perclst("start", "hi", "--jq", `.status == "completed"`).exits(c.exit).line(),
				strconv.FormatBool(c.exit == 0))
			w.awaitNoProcess()
		})
	}
}

func TestSpawnThatDiesIsAFailure(t *testing.T) {
	w := newWorld(t)
	w.script("perclst-spawn", `echo '{"type":"result","status":"completed"}'; echo broken >&2; exit 9`)
	w.with("PERCLST_EXEC_PATH="+w.root+"/bin").perclst("start", "hi").fails(1, "failed", "broken")
}

const longTool = "(sleep 1000 &); touch begun; sleep 1000"

func TestCoreSignalsInterruptCleanly(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		t.Run(signal.String(), func(t *testing.T) {
			w := newWorld(t)
			w.model.On("CUE", bash(longTool))
			running := w.begin("", "perclst", "start", "CUE", "-n", "s", "--yes", "-f", "json")
			w.awaitFile("begun")
			w.must(running.cmd.Process.Signal(signal))
			w.equal(running.wait().fails(128+int(signal), "interrupted").json().Get("status").Str, "interrupted")
			w.equal(len(w.processes()), 0)
			w.equal(w.record("s").Get("status").Str, "interrupted")
			w.perclst("resume", "s", "go on").ok()
			w.contains(w.lastRequest().Conversation(), "CUE", "[Request interrupted")
		})
	}
}

func TestSIGKILLStopsClaudeAndItsTools(t *testing.T) {
	t.Parallel()
	for name, sign := range map[string]int{"process": 1, "group": -1} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.model.On("CUE", bash("sleep 0.3; touch begun; sleep 1000"), bash("touch carried-on"))
			running := w.begin("", "perclst", "start", "CUE", "-n", "s", "--yes")
			w.awaitFile("begun")
			w.must(syscall.Kill(sign*running.cmd.Process.Pid, syscall.SIGKILL))
			running.wait()
			w.equal(w.record("s").Get("status").Str, "interrupted")
			w.awaitNoProcess()
			w.equal(w.exists("carried-on"), false)
			w.perclst("resume", "s", "go on").ok()
		})
	}
}

func TestClosedPipeEndsTheRunQuietly(t *testing.T) {
	w := newWorld(t)
	w.model.On("CUE", bash("sleep 1000"))
	w.equal(w.sh("perclst start CUE --yes | head -1").ok().stderr, "")
	w.awaitNoProcess()
}
