package event

import "perclst/lib/fault"

// Status is where a session, a pipeline's run or a task stands.
type Status string

// The statuses. A Result has one of the last three.
const (
	Pending     Status = "pending" // a task that has not begun
	Skipped     Status = "skipped" // a task that need not run
	Active      Status = "active"
	Waiting     Status = "waiting" // active, with a question for perclst approve; never stored
	Completed   Status = "completed"
	Failed      Status = "failed"
	Interrupted Status = "interrupted"
)

// StatusOf names the ending that err stands for.
func StatusOf(err error) Status {
	switch {
	case err == nil:
		return Completed
	case fault.Is(err, fault.Interrupted):
		return Interrupted
	}
	return Failed
}
