package run

import (
	"context"
	"syscall"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/inbox"
)

// Listen returns a context that ends when Stop writes to the inbox of the session or pipeline run with this id.
// Call it while holding the run's lock, and call stopListening before releasing that.
func Listen(ctx context.Context, dir home.Dir, id string) (_ context.Context, stopListening func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	closeInbox, err := inbox.Box(dir.Inbox(id)).Listen(func(order event.Control) {
		if order.Type == event.Stop {
			cancel(fault.Signalled(syscall.SIGTERM))
		}
	})
	if err != nil { // Stop sends a signal to a run that does not listen
		return ctx, func() { cancel(nil) }
	}
	return ctx, func() {
		closeInbox()
		cancel(nil)
	}
}
