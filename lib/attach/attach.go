// Package attach joins a person to a run: its events come to them, and their answers and messages go to it.
package attach

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"perclst/lib/approve"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/run"
	"perclst/lib/tty"
)

// Attachment is one person's line to one session or pipeline run.
type Attachment struct {
	Env    run.Env
	Target run.Target
	// Draft takes what the person types.
	Draft tty.Draft
	// TakesKeys says that the keyboard is read into Draft.
	TakesKeys bool

	holding atomic.Bool
}

// HoldsQuestion reports whether a question is waiting for the person to finish typing.
func (a *Attachment) HoldsQuestion() bool { return a.holding.Load() }

// Follow gives show each line of the run's log, and returns how the run ended. Ending ctx leaves the run going.
// Without a terminal, the questions are left for approve.
func (a *Attachment) Follow(ctx context.Context, show func(line []byte) error) error {
	if err := approve.Permitted(); err != nil {
		return err
	}
	reader, err := a.Target.Open(a.Env.Log)
	if err != nil {
		return err
	}
	defer reader.Close()
	defer a.dropDraft()
	canAsk := tty.Check() == nil
	var last []byte
	for {
		ended, err := reader.CatchUp(func(line []byte) error {
			last = line
			return show(line)
		})
		if err != nil {
			return err
		}
		if ended {
			return ending(last)
		}
		a.send(ctx)
		if canAsk {
			if err := a.ask(ctx); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(2 * run.PollTime):
		}
	}
}

// ending returns the failure in the last line of a run's log, if there is one.
func ending(line []byte) error {
	var result event.Result
	if err := json.Unmarshal(line, &result); err != nil || result.Type != event.Ended {
		return fault.Errorf(fault.Failed, "the run ended without a result")
	}
	return result.Err()
}

// send passes on a finished message. The run's log shows it, so only a failure is reported here.
func (a *Attachment) send(ctx context.Context) {
	message := a.Draft.Take()
	if message == "" {
		return
	}
	if _, err := a.Target.Send(ctx, message, event.Next); err != nil {
		a.Env.Log.Warn("not_sent", "%q was not sent: %v", message, err)
	}
}

// ask puts the oldest question, unless the person is typing: the rest of their line would answer it.
func (a *Attachment) ask(ctx context.Context) error {
	questions, err := approve.Waiting(a.Env, a.Target)
	if err != nil {
		return err
	}
	typing := a.Draft.InUse()
	a.holding.Store(typing && len(questions) > 0)
	if typing || len(questions) == 0 {
		return nil
	}
	questions[0].Yields = a.TakesKeys
	answered := false
	err = approve.AskEach(ctx, a.Env, questions[:1], func(approve.Question) error {
		answered = true
		return nil
	})
	if errors.Is(err, tty.ErrTyping) {
		a.Draft.Expect()
		return nil
	}
	if !answered {
		a.dropDraft() // the rest of an answer to a question that is gone is no message
	}
	return err
}

func (a *Attachment) dropDraft() {
	if unsent := a.Draft.Clear(); unsent != "" {
		a.Env.Log.Warn("not_sent", "%q was not sent", unsent)
	}
}
