package inbox

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"perclst/lib/event"
	"perclst/lib/fault"
)

// receiptPollTime is short, because a sender waits only for a moment.
const receiptPollTime = 5 * time.Millisecond

// ErrEnded says that the run ended, or began to, before it took a message.
var ErrEnded = errors.New("the run has ended")

// receipt answers a message. An empty one says that the run has taken it.
type receipt struct {
	Ended   bool         `json:"ended,omitempty"`
	Refusal *fault.Error `json:"refusal,omitempty"`
}

// Acknowledge tells the sender of a message that it was taken, or why not.
func (b Box) Acknowledge(promptID string, refusal error) {
	answer := receipt{Ended: errors.Is(refusal, ErrEnded)}
	if refusal != nil && !answer.Ended {
		answer.Refusal = fault.AsError(refusal)
	}
	_ = b.put(promptID+receiptSuffix, answer) // a sender that gets none reports a failure
}

// Deliver leaves a message, and returns nil once the run has taken it.
func (b Box) Deliver(ctx context.Context, message event.Control) error {
	listener := b.listenerPID()
	name := orderName()
	if err := b.put(name, message); err != nil {
		return err
	}
	defer os.Remove(b.path(name)) // nobody must find it after we have given up
	receiptPath := b.path(message.PromptID + receiptSuffix)
	defer os.Remove(receiptPath)
	for wait := receiptPollTime; ; wait = min(wait+time.Millisecond, pollTime) {
		gone := listener == 0 || b.listenerPID() != listener // asked first, so that a last receipt is not missed
		if encoded, err := os.ReadFile(receiptPath); err == nil {
			return readReceipt(encoded)
		}
		if gone {
			return ErrEnded
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(wait):
		}
	}
}

func readReceipt(encoded []byte) error {
	var answer receipt
	if err := json.Unmarshal(encoded, &answer); err != nil {
		return err
	}
	switch {
	case answer.Ended:
		return ErrEnded
	case answer.Refusal != nil:
		return answer.Refusal
	}
	return nil
}
