package run

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/google/uuid"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/inbox"
	"perclst/lib/proc"
)

// listenPatience is how long a run that holds its lock gets to open its inbox, or to let go of the lock.
const listenPatience = 5 * time.Second

// Sent is a message that an agent's run has taken.
type Sent struct {
	SessionID string       `json:"session_id"`
	PromptID  string       `json:"prompt_id"`
	When      event.Timing `json:"when,omitempty"`
}

// Send gives a message to a session's agent, or to the only one that is running in a pipeline. If it succeeds, the run
// will not be completed before the model has the message. It fails with fault.NotRunning if no run takes it.
func (t Target) Send(ctx context.Context, words string, when event.Timing) (Sent, error) {
	if proc.InsideRun() { // an agent must not speak for the user
		return Sent{}, fault.Errorf(fault.PermissionRequired, "a message cannot be sent from inside a perclst run").
			WithHint("send it from your own terminal")
	}
	message := event.Control{Type: event.Send, Text: words, When: when, PromptID: uuid.NewString()}
	if err := message.CheckMessage(); err != nil {
		return Sent{}, err
	}
	agent, err := t.agent()
	if err != nil {
		return Sent{}, err
	}
	err = agent.deliver(ctx, message)
	if errors.Is(err, inbox.ErrEnded) {
		return Sent{}, agent.notRunning(ctx)
	}
	if err != nil {
		return Sent{}, err
	}
	return Sent{SessionID: agent.ID, PromptID: message.PromptID, When: when}, nil
}

// agent returns the session that is at work in a pipeline, and otherwise the target itself.
func (t Target) agent() (Target, error) {
	ids := inbox.Box(t.store.Home.Inbox(t.ID)).Agents()
	switch len(ids) {
	case 0:
		return t, nil
	case 1:
		return TargetOf(t.store, ids[0]), nil
	}
	return Target{}, fault.Errorf(fault.AmbiguousSession, "%d agents of this pipeline are running", len(ids)).
		WithHint("send it to one of their sessions: " + strings.Join(ids, ", "))
}

func (t Target) deliver(ctx context.Context, message event.Control) error {
	box := inbox.Box(t.store.Home.Inbox(t.ID))
	for giveUp := time.Now().Add(listenPatience); !box.HasListener(); {
		holder := t.store.Holder(t.ID)
		if holder == nil {
			return inbox.ErrEnded
		}
		if time.Now().After(giveUp) {
			return fault.Errorf(fault.SessionBusy, "%s is in use (%v), but takes no messages", t.ID, holder).
				WithHint("if it is open in perclst chat, type the message there")
		}
		if err := pause(ctx); err != nil {
			return err
		}
	}
	return box.Deliver(ctx, message)
}

// notRunning lets a run that is ending finish, so that the hint can be followed at once.
func (t Target) notRunning(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopTime)
	defer cancel()
	_ = t.awaitEnd(ctx, func() {}) // the message is refused either way
	record, err := t.store.Get(t.ID)
	if err != nil {
		return fault.Errorf(fault.NotRunning, "%s is not running, so the message was not sent", t.ID).
			WithHint("give it to a session with: perclst resume SESSION MESSAGE")
	}
	return fault.Errorf(fault.NotRunning, "session %q is not running, so the message was not sent", record.Title()).
		WithHint("give it as a new prompt with: perclst resume " + record.ShortID() + " MESSAGE")
}
