package spawn

import (
	"os"
	"slices"
	"testing"
	"time"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/parked"
)

const (
	overloaded = `"is_error":true,"terminal_reason":"api_error","api_error_status":529`
	question   = `{"type":"control_request","request_id":"q","request":` +
		`{"subtype":"can_use_tool","tool_name":"Bash","tool_use_id":"t","input":{"command":"ls"}}}`
	minute = cli.Duration(time.Minute)
)

func TestControls(t *testing.T) {
	bubble(t, "the prompt waits for begin", func(t *testing.T) {
		c := submit(t, Request{})
		p := <-c.peers
		time.Sleep(time.Hour)
		same(t, len(c.saw(event.Listening)), 1)
		same(t, len(p.got("message")), 0)
		c.send(`{"type":"begin"}`)
		same(t, c.saw(event.Accepted)[0].Control, event.Begin)
		same(t, p.got("message.content")[0], "work")
		p.beginTurn()
		p.answer(t, "done")
		same(t, c.ends(t, "").Content, "done")
	})
	bubble(t, "or for the end of input", func(t *testing.T) {
		c := submit(t, Request{})
		c.stdin.Close()
		p := <-c.peers
		same(t, len(p.got("message")), 1)
		p.beginTurn()
		p.answer(t, "done")
		c.ends(t, "")
	})
	for line, code := range map[string]fault.Code{
		`{"type":"stop"}`: fault.Interrupted, `{"prompt":"another"}`: fault.InvalidInput,
	} {
		bubble(t, "it never goes after "+line, func(t *testing.T) {
			c := submit(t, Request{})
			c.send(line)
			c.stdin.Close()
			c.ends(t, code)
			same(t, len((<-c.peers).got("message")), 0)
		})
	}
	bubble(t, "only stop ends a turn", func(t *testing.T) {
		c, p := working(t, Request{})
		c.send(`{"type":"dance"}`)
		c.send(`nonsense`)
		same(t, len(c.saw(event.Refused)), 2)
		same(t, len(c.done), 0)
		c.send(`{"type":"stop"}`)
		same(t, c.ends(t, fault.Interrupted).Exit, 143)
		same(t, slices.Contains(p.got("request.subtype"), "interrupt"), true)
	})
}

func TestBadEndings(t *testing.T) {
	for fields, code := range map[string]fault.Code{
		`"terminal_reason":"completed"`: fault.NotSaved,
		`"terminal_reason":"novel"`:     fault.AgentFailed,
		overloaded:                      fault.Overloaded,
	} {
		bubble(t, string(code), func(t *testing.T) {
			c, p := working(t, Request{})
			p.endTurn(fields)
			c.ends(t, code)
		})
	}
	bubble(t, "exit in mid-turn", func(t *testing.T) {
		c, p := working(t, Request{})
		p.exit()
		c.ends(t, fault.AgentFailed)
	})
}

func TestTimers(t *testing.T) {
	bubble(t, "a heartbeat is no sign of life", func(t *testing.T) {
		start := time.Now()
		c, p := working(t, Request{Limits: config.Limits{IdleTimeout: minute}})
		time.Sleep(50 * time.Second)
		p.system(`"status"`)
		time.Sleep(50 * time.Second)
		p.say(`{"type":"keep_alive"}`)
		same(t, c.ends(t, fault.Timeout).Limit, "idle_timeout")
		same(t, time.Since(start), 110*time.Second)
	})
	bubble(t, "background work has a limit", func(t *testing.T) {
		start := time.Now()
		c, p := working(t, Request{})
		p.system(`"task_started","task_id":"b","task_type":"local_bash"`)
		time.Sleep(time.Hour) // the agent is not waiting yet
		p.answer(t, "started")
		same(t, c.ends(t, fault.LimitReached).StoppedTasks[0].ID, "b")
		same(t, time.Since(start), 90*time.Minute)
	})
	bubble(t, "its report is waited for", func(t *testing.T) {
		c, p := working(t, Request{})
		p.system(`"task_started","task_id":"b","task_type":"local_bash"`)
		p.answer(t, "started")
		p.system(`"task_notification","task_id":"b","status":"completed"`)
		time.Sleep(quietEnd - time.Second)
		p.beginTurn()
		p.answer(t, "finished")
		same(t, c.ends(t, "").Content, "finished")
	})
}

func TestWaitingOutALimit(t *testing.T) {
	request := Request{Limits: config.Limits{WaitOnLimit: minute}}
	bubble(t, "it goes on at the reset, with a prompt that it names", func(t *testing.T) {
		reset := time.Now().Add(40 * time.Second)
		c, p := working(t, request)
		p.say(`{"type":"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":%d}}`, reset.Unix())
		p.endTurn(overloaded)
		p = <-c.peers
		same(t, time.Since(reset), 0)
		same(t, p.options.Resume, true)
		same(t, p.got("uuid")[0], c.saw(event.FollowUp)[0].PromptID)
		p.beginTurn()
		p.answer(t, "done")
		c.ends(t, "")
	})
	bubble(t, "it backs off and gives up", func(t *testing.T) {
		start := time.Now()
		c, p := working(t, request)
		for range 5 {
			p.endTurn(overloaded)
			p = <-c.peers
			p.beginTurn()
		}
		p.endTurn(overloaded)
		c.ends(t, fault.Overloaded)
		same(t, time.Since(start), (1+2+4+8+16)*time.Second)
	})
	bubble(t, "stop ends the wait", func(t *testing.T) {
		c, p := working(t, request)
		p.endTurn(overloaded)
		same(t, len(c.saw(event.Wait)), 1)
		c.send(`{"type":"stop"}`)
		c.ends(t, fault.Interrupted)
		same(t, len(c.peers), 0)
	})
}

func TestQuestions(t *testing.T) {
	const behavior = "response.response.behavior"
	desk := func() parked.Desk { return parked.Desk{Home: home.Dir(os.Getenv("PERCLST_HOME"))} }
	bubble(t, "a policy denies", func(t *testing.T) {
		c, p := working(t, Request{OnPermission: "deny"})
		p.say(question)
		same(t, p.got(behavior)[0], "deny")
		p.answer(t, "done")
		same(t, c.ends(t, "").PermissionDenials[0].ToolName, "Bash")
	})
	bubble(t, "a person may take longer than the idle timeout", func(t *testing.T) {
		c, p := working(t, Request{OnPermission: "wait", Limits: config.Limits{IdleTimeout: cli.Duration(time.Second)}})
		p.say(question)
		time.Sleep(3 * time.Second)
		waiting := desk().List()[0]
		same(t, waiting.InboxID, "run")
		same(t, desk().Answer(waiting, event.Decision{Behavior: event.Allow}), nil)
		time.Sleep(time.Second / 2)
		same(t, p.got(behavior)[0], "allow")
		p.answer(t, "done")
		c.ends(t, "")
	})
	bubble(t, "a withdrawn one gets no answer", func(t *testing.T) {
		c, p := working(t, Request{OnPermission: "wait"})
		p.say(question)
		same(t, len(desk().List()), 1)
		p.say(`{"type":"control_cancel_request","request_id":"q"}`)
		same(t, len(desk().List()), 0)
		same(t, len(p.got(behavior)), 0)
		p.answer(t, "done")
		c.ends(t, "")
	})
}
