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
			Type: event.Refused, Control: event.Send, PromptID: message.PromptID,
			Code: refusal.Code, Error: refusal.Msg,
		})
	}
}

// steer moves the held messages on. Claude gets one only when it is known what it will make of it: left in its
// queue, messages are joined into one turn, which starts with no snapshot of the files before it.
func (a *attempt) steer() {
	switch {
	case a.failure != nil, a.closing, a.ctx.Err() != nil, a.mail.isClosed(), a.mail.holds(announced):
	case !a.turn.open:
		a.announceTurn()
	case a.mail.isCutting():
		if !a.turn.interrupted {
			a.turn.interrupted = true
			a.claude.Interrupt()
		}
	case a.tally.hasOpenCall(""):
		isNext := func(m event.Control) bool { return m.When == event.Next }
		for _, message := range a.mail.advance(held, handed, isNext) {
			a.emit(event.Event{Type: event.FollowUp, PromptID: message.PromptID}) // it is one if it misses the result
			a.hand(message, event.Next)
		}
	}
}

// announceTurn picks the message that starts the next turn. A caller that follows the line gets to take a snapshot.
func (a *attempt) announceTurn() {
	if a.results == 0 || a.work.reminding || a.mail.holds(handed) {
		return
	}
	message, found := a.mail.announceNext()
	if !found {
		return
	}
	a.emit(event.Event{Type: event.Turn, PromptID: message.PromptID})
	if !a.announces || a.input.ended.Load() {
		a.startTurn()
	}
}

func (a *attempt) startTurn() {
	if a.closing || a.ctx.Err() != nil {
		return
	}
	for _, message := range a.mail.advance(announced, handed, everyMessage) {
		a.hand(message, cmp.Or(message.When, event.After)) // a turn of claude's own may have begun meanwhile
	}
}

func (a *attempt) hand(message event.Control, when event.Timing) {
	a.work.tidying = false // what the agent says next is an answer
	a.claude.Steer(message.PromptID, message.Text, when)
}

// awaitMessages keeps the run going between turns. Claude may say that it is idle just before it reads a message.
func (a *attempt) awaitMessages() {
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
	if a.ctx.Err() != nil { // the agent gets no chance to act on them
		return
	}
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
	a.mail.advance(announced, held, everyMessage)
	if outcome == nil && !a.request.noTools { // a summary is no answer to them
		a.confirmMessages()
	}
}

// closeMail reports each message that the model never got. Then the run has not succeeded.
func (j *job) closeMail(outcome error) error {
	j.mail.close()
	lost := j.mail.remove(held, announced, handed, taken, dropped)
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
