package run

import (
	"context"
	"os"
	"syscall"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/inbox"
)

// Listen returns a context that ends when Stop writes to the inbox of the pipeline run with this id.
// Call it while holding the run's lock, and call stopListening before releasing that.
func Listen(ctx context.Context, dir home.Dir, id string) (_ context.Context, stopListening func()) {
	box := inbox.Box(dir.Inbox(id))
	return listen(ctx, box, func(order event.Control, stop func()) {
		switch order.Type {
		case event.Stop:
			stop()
		case event.Send:
			box.Acknowledge(order.PromptID, fault.Errorf(fault.NotRunning, "no agent of this pipeline is running now").
				WithHint("see what it is doing with: perclst runs "+id))
		}
	})
}

// listen is Listen for a session, whose run also takes messages.
func (r *Job) listen(ctx context.Context, messages *relay) (_ context.Context, stopListening func()) {
	ctx, closeInbox := listen(ctx, messages.box, func(order event.Control, stop func()) {
		switch {
		case order.Type == event.Send:
			messages.add(order)
		case order.Type == event.Stop && r.isTask(): // to stop a task's session is to stop its whole pipeline
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
		case order.Type == event.Stop:
			stop()
		}
	})
	leave := func() {}
	if r.isTask() {
		leave = inbox.Box(r.env.Store.Home.Inbox(r.options.RunID)).Join(r.Record.ID)
	}
	return ctx, func() {
		leave()
		closeInbox()
		messages.close()
	}
}

// listen gives obey each order, and a function that ends the returned context.
func listen(ctx context.Context, box inbox.Box, obey func(order event.Control, stop func())) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	closeInbox, err := box.Listen(func(order event.Control) {
		obey(order, func() { cancel(fault.Signalled(syscall.SIGTERM)) })
	})
	if err != nil { // Stop sends a signal to a run that does not listen
		return ctx, func() { cancel(nil) }
	}
	return ctx, func() {
		closeInbox()
		cancel(nil)
	}
}
