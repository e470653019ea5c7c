package spawn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
)

const (
	messageID = "22222222-2222-4222-8222-222222222222"
	toolCall  = `{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Bash"}]}}`
	aborted   = `"terminal_reason":"aborted_tools"`
)

func (c *caller) message(when event.Timing) {
	c.send(fmt.Sprintf(`{"type":"message","text":"hi","when":%q,"prompt_id":%q}`, when, messageID))
}

func (p *peer) prompts() string { return strings.Join(p.got("message.content"), ",") }

// takeUp puts the message in the conversation, and has the model reply.
func (p *peer) takeUp() {
	p.say(`{"type":"user","isReplay":true,"uuid":%q,"message":{"content":"hi"}}`, messageID)
	p.say(`{"type":"assistant","message":{"content":[{"type":"text","text":"ok"}]}}`)
}

// answerMessage lets the announced turn start, and ends the run with it.
func (c *caller) answerMessage(t *testing.T, p *peer) {
	t.Helper()
	same(t, len(c.saw(event.Turn)), 1)
	same(t, p.prompts(), "work")
	c.send(`{"type":"begin"}`)
	same(t, p.prompts(), "work,hi")
	p.beginTurn()
	p.takeUp()
	p.answer(t, "second")
	same(t, c.ends(t, "").Content, "second")
	same(t, len(c.saw(event.Delivered)), 1)
}

func TestMessagesAreDelivered(t *testing.T) {
	bubble(t, "beside a tool result", func(t *testing.T) {
		c, p := working(t, Request{})
		c.message(event.Next)
		same(t, p.prompts(), "work")
		p.say(toolCall)
		same(t, p.prompts(), "work,hi")
		p.takeUp()
		p.answer(t, "done")
		c.ends(t, "")
	})
	for _, when := range []event.Timing{event.Next, event.Now, event.After} {
		bubble(t, "as a turn, if the first ends meanwhile: "+string(when), func(t *testing.T) {
			c, p := working(t, Request{})
			c.message(when)
			p.answer(t, "first")
			time.Sleep(time.Hour) // a slow snapshot
			c.answerMessage(t, p)
		})
	}
	bubble(t, "after a cut", func(t *testing.T) {
		c, p := working(t, Request{})
		c.message(event.Now)
		same(t, strings.Count(strings.Join(p.got("request.subtype"), " "), "interrupt"), 1)
		p.endTurn(aborted)
		c.answerMessage(t, p)
	})
	bubble(t, "by the next claude, after a limit", func(t *testing.T) {
		c, p := working(t, Request{Limits: config.Limits{WaitOnLimit: minute}})
		p.say(toolCall)
		c.message(event.Next)
		p.endTurn(overloaded)
		p = <-c.peers
		same(t, len(p.got("message")), 1)
		p.beginTurn()
		p.say(toolCall)
		same(t, p.got("uuid")[1], messageID)
		p.takeUp()
		p.answer(t, "done")
		c.ends(t, "")
	})
}

func TestMessagesAreNotLostSilently(t *testing.T) {
	for name, end := range map[string]func(*testing.T, *caller, *peer) fault.Code{
		"a stop": func(_ *testing.T, c *caller, _ *peer) fault.Code {
			c.send(`{"type":"stop"}`)
			return fault.Interrupted
		},
		"a cut that nobody asked for": func(_ *testing.T, _ *caller, p *peer) fault.Code {
			p.endTurn(aborted)
			return fault.AgentFailed
		},
		"a claude that drops it": func(t *testing.T, _ *caller, p *peer) fault.Code {
			p.heard = p.heard[:len(p.got("type"))-1]
			p.answer(t, "done")
			return fault.AgentFailed
		},
	} {
		bubble(t, name, func(t *testing.T) {
			c, p := working(t, Request{})
			p.say(toolCall)
			c.message(event.Next)
			result := c.ends(t, end(t, c, p))
			same(t, strings.Join(result.Undelivered, ","), "hi")
			same(t, result.Warnings[0].Code, "message_not_delivered")
		})
	}
	bubble(t, "the turn of an urgent message may not be cut itself", func(t *testing.T) {
		c, p := working(t, Request{})
		c.message(event.Now)
		p.endTurn(aborted)
		c.send(`{"type":"begin"}`)
		p.beginTurn()
		p.takeUp()
		p.endTurn(aborted)
		c.ends(t, fault.AgentFailed)
	})
	bubble(t, "bad ones are refused", func(t *testing.T) {
		c, p := working(t, Request{})
		c.send(`{"type":"message"}`)
		c.send(`{"type":"message","text":"hi","prompt_id":"1"}`)
		c.message("soon")
		same(t, len(c.saw(event.Refused)), 3)
		p.answer(t, "done")
		c.ends(t, "")
	})
}
