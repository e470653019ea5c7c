package run

import (
	"context"
	"sync"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/inbox"
)

// maxQueued is how many messages may wait for perclst-spawn to start.
const maxQueued = 256

// relay takes messages from a run's inbox to perclst-spawn, and its answers back to those who sent them.
type relay struct {
	box   inbox.Box
	queue chan event.Control

	mu         sync.Mutex
	unanswered map[string]bool // by prompt id
}

func newRelay(box inbox.Box) *relay {
	return &relay{box: box, queue: make(chan event.Control, maxQueued), unanswered: map[string]bool{}}
}

// add never blocks, so that an order to stop is still heard.
func (r *relay) add(message event.Control) {
	r.mu.Lock()
	r.unanswered[message.PromptID] = true
	r.mu.Unlock()
	select {
	case r.queue <- message:
	default:
		r.answer(message.PromptID, fault.Errorf(fault.SessionBusy, "%d messages are already waiting", maxQueued))
	}
}

// forward writes the messages to a line that has been opened, until ctx ends.
func (r *relay) forward(ctx context.Context, l *line) {
	for {
		select {
		case <-ctx.Done():
			return
		case message := <-r.queue:
			if ctx.Err() == nil && !l.begun.isRaised() {
				deaf := fault.Errorf(fault.SessionBusy, "this run's perclst-spawn takes no messages")
				r.answer(message.PromptID, deaf)
			} else if !l.send(message) {
				r.answer(message.PromptID, inbox.ErrEnded)
			}
		}
	}
}

// hear takes the answers of perclst-spawn to messages, and reports whether e is one.
func (r *relay) hear(e event.Event) bool {
	switch {
	case e.Control != event.Send:
		return false
	case e.Type == event.Accepted:
		r.answer(e.PromptID, nil)
	case e.Code == fault.NotRunning:
		r.answer(e.PromptID, inbox.ErrEnded)
	default:
		r.answer(e.PromptID, fault.Errorf(fault.InvalidInput, "%s", e.Error))
	}
	return true
}

func (r *relay) answer(promptID string, refusal error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unanswered[promptID] {
		r.box.Acknowledge(promptID, refusal)
		delete(r.unanswered, promptID)
	}
}

// close refuses the messages that perclst-spawn has not answered.
func (r *relay) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for promptID := range r.unanswered {
		r.box.Acknowledge(promptID, inbox.ErrEnded)
	}
	clear(r.unanswered)
}
