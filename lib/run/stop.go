package run

import (
	"context"
	"encoding/json"
	"syscall"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/inbox"
	"perclst/lib/proc"
	"perclst/lib/text"
)

// stopTime is how long runs get to end their processes and record how far they came.
const stopTime = 10 * proc.Grace

// Stopped is what Stop found.
type Stopped struct {
	ID         string  `json:"id"`
	Name       *string `json:"name"`
	WasRunning bool    `json:"was_running"`
	// Undelivered is the messages that the run had taken, and the model never answered.
	Undelivered []string `json:"undelivered_messages,omitempty"`
}

// Stop interrupts all the targets at once, and waits until they have ended.
func Stop(ctx context.Context, targets []Target) ([]Stopped, error) {
	var all []Stopped
	for _, target := range targets {
		all = append(all, Stopped{ID: target.ID, Name: text.OrNull(target.name()), WasRunning: target.Running()})
		target.interrupt()
	}
	ctx, cancel := context.WithTimeout(ctx, stopTime)
	defer cancel()
	for i, target := range targets {
		_ = target.awaitEnd(ctx, func() {}) // the lock tells whether it ended
		if holder := target.store.Holder(target.ID); holder != nil {
			return nil, fault.Errorf(fault.SessionBusy, "%s is still running (%v)", target.ID, holder)
		}
		if all[i].WasRunning {
			all[i].Undelivered = target.undelivered()
		}
	}
	return all, nil
}

func (t Target) undelivered() []string {
	encoded, _ := t.log().Result() // that it was stopped is no news
	var result event.Result
	_ = json.Unmarshal(encoded, &result) // without a result, the log still shows them
	return result.Undelivered
}

// interrupt asks the run to end, and does not wait. If that fails, Stop finds it still running.
func (t Target) interrupt() {
	holder := t.store.Holder(t.ID)
	if holder == nil {
		return
	}
	if !t.orderStop() {
		_ = syscall.Kill(holder.PID, syscall.SIGTERM)
	}
	_ = syscall.Kill(holder.PID, syscall.SIGCONT) // it may have been suspended
}

// orderStop reports false if the run cannot be reached through its inbox, as in a chat or on a full disk.
func (t Target) orderStop() bool {
	box := inbox.Box(t.store.Home.Inbox(t.ID))
	if !box.HasListener() {
		return false
	}
	return box.Send(event.Control{Type: event.Stop}) == nil
}
