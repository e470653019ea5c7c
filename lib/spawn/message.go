package spawn

import (
	"cmp"
	"fmt"
	"time"

	"github.com/google/uuid"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// takeUpPatience is how long claude may stay idle with a message that it was handed.
const takeUpPatience = 10 * time.Second

// accept answers a message on the control line.
func (j *job) accept(message event.Control) {
	message.PromptID = cmp.Or(message.PromptID, uuid.NewString())
	err := message.CheckMessage()
	if err == nil {
		err = j.mail.add(message, func() {
			j.emit(event.Event{Type: event.Message, PromptID: message.PromptID, Text: message.Text, When: message.When})
			j.emit(event.Event{Type: event.Accepted, Control: event.Send, PromptID: message.PromptID})
		})
	}
	if err != nil {
		refusal := fault.AsError(err)
		j.emit(event.Event{
			Type: event.Refused, Control: event.Send, PromptID: message.PromptID, Code: refusal.Code, Error: refusal.Msg,
		})
	}
}

// handOver gives claude the messages whose time has come. They wait for the prompt's turn to begin, because claude
// joins all that it finds in its queue. For the same reason only one that is to come after the turn goes at a time.
func (a *attempt) handOver(betweenTurns bool) {
	if a.announced == "" || a.failure != nil || a.closing || a.ctx.Err() != nil || a.mail.isClosed() {
		return
	}
	messages := a.mail.advance(held, handed, func(m event.Control) bool { return m.When != event.After })
	if betweenTurns && !a.mail.has(func(l letter) bool { return l.stage == handed }) {
		messages = a.mail.advanceFirst(held, handed)
	}
	for _, message := range messages {
		a.work.tidying = false // what the agent says next is an answer
		if message.When == event.Now && a.tally.hasOpenCall("") {
			a.claude.Interrupt()
		}
		a.claude.Steer(message.PromptID, message.Text, message.When == event.Now)
	}
}

// awaitMessages keeps the run going between turns. Claude may say that it is idle just before it reads a message.
func (a *attempt) awaitMessages() {
	a.handOver(true)
	a.work.pause()
	a.work.overdue.Reset(takeUpPatience)
}

// finishUnlessMessaged leaves a message that has only just come to the loop.
func (a *attempt) finishUnlessMessaged() {
	if a.mail.closeUnlessDue() {
		a.finish()
	}
}

func (a *attempt) taken(promptID string) {
	a.mail.advance(handed, taken, func(m event.Control) bool { return m.PromptID == promptID })
}

// confirmMessages is called when the model replies, and so has read all that is in the conversation.
func (a *attempt) confirmMessages() {
	for _, message := range a.mail.remove(taken) {
		a.emit(event.Event{Type: event.Delivered, PromptID: message.PromptID, Text: text.Head(message.Text, 200)})
	}
}

// findInTranscript is for old versions, which do not report a message whose turn ended before the model replied.
func (a *attempt) findInTranscript() {
	a.mail.advance(handed, taken, func(m event.Control) bool { return a.proof.HasPrompt(a.announced, m.PromptID) })
}

// giveUpMessages stops waiting for what an idle claude has not taken up.
func (a *attempt) giveUpMessages() {
	a.findInTranscript()
	a.mail.advance(handed, dropped, everyMessage)
}

// takeBackMessages is called once claude has exited. What was still in its queue goes to the next attempt, if any.
func (a *attempt) takeBackMessages(outcome error) {
	a.findInTranscript()
	a.mail.advance(handed, held, everyMessage)
	if outcome == nil && !a.request.noTools { // a summary is no answer to them
		a.confirmMessages()
	}
}

// closeMail reports each message that the model never got. Then the run has not succeeded.
func (j *job) closeMail(outcome error) error {
	j.mail.close()
	lost := j.mail.remove(held, handed, taken, dropped)
	for _, message := range lost {
		j.emit(event.Event{Type: event.Undelivered, PromptID: message.PromptID, Text: message.Text})
		j.tally.result.Undelivered = append(j.tally.result.Undelivered, message.Text)
		j.warn("message_not_delivered",
			fmt.Sprintf("the run ended before the agent answered the message %q", text.Head(message.Text, 200)))
	}
	if outcome != nil || lost == nil {
		return outcome
	}
	return fault.Errorf(fault.AgentFailed, "claude did not pass a message on to the model; a hook may have blocked it").
		WithHint("it is in the result's undelivered_messages")
}
