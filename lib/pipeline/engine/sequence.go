package engine

import (
	"context"
	"errors"
	"fmt"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
)

// maxStalls is how many retries in a row may change nothing.
const maxStalls = 2

// rejection is a verdict on the work: a script that failed, or a reviewer's no. Unlike other errors, it may be
// retried or allowed.
type rejection struct {
	account string // for the agent
	essence string // what must change for the failure to be another one
	summary string // for people
	log     string
	code    fault.Code // that the run ends with, if the task has no "rejected"
}

func (r *rejection) Error() string { return r.summary }

// asRejection returns nil if err is no rejection.
func asRejection(err error) *rejection {
	rejected, _ := errors.AsType[*rejection](err)
	return rejected
}

func (r *rejection) feedback(retry int) string {
	advice := "Find the cause before you change anything. Fix that, not the symptom, and do not weaken the check."
	if retry > 1 {
		advice += " Your earlier attempts did not work, so change your approach: do not repeat them."
	}
	return fmt.Sprintf("[Retry %d]\n%s\n\n%s", retry, r.account, advice)
}

// runSequence runs tasks in order, and goes back when one rejects the work.
func (r *Runner) runSequence(ctx context.Context, tasks []instance, at place) error {
	histories := make([]retryHistory, len(tasks)) // not journaled, because a continued run gets its retries anew
	for next := 0; next < len(tasks); {
		current := next
		next++
		in := tasks[current]
		err := r.runTask(ctx, in, at)
		if err == nil {
			continue
		}
		rejected := asRejection(err)
		if rejected == nil {
			return err
		}

		history := &histories[current]
		if err := history.noteProgress(ctx, in, rejected, at.dir); err != nil {
			return err
		}
		refusal := history.refusal(in, rejected)
		switch {
		case refusal == nil:
			history.retries++
			next = in.Head().Rejected.Target
			r.sendBack(in, tasks[next:current], rejected, history.retries)
		case in.allowsFailure():
			r.update(in, func(s *TaskState) { s.Tolerated = true })
		default:
			return refusal
		}
	}
	return nil
}

// retryHistory is how the retries that one task asked for have gone.
type retryHistory struct {
	retries     int
	stalls      int    // retries in a row that changed nothing
	fingerprint string // of the last rejection
}

// noteProgress compares a rejection with the one before it. It fails only if the run is stopped meanwhile.
func (h *retryHistory) noteProgress(ctx context.Context, in instance, rejected *rejection, dir string) error {
	maxRetries := in.Head().Rejected.MaxRetries
	if maxRetries <= maxStalls || h.retries == maxRetries {
		return nil // the retries run out first, so the files need not be read
	}
	now := fingerprint(ctx, dir, rejected.essence)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if now == h.fingerprint {
		h.stalls++
	} else {
		h.stalls = 0
	}
	h.fingerprint = now
	return nil
}

// refusal says why there will be no further retry, or is nil.
func (h *retryHistory) refusal(in instance, rejected *rejection) error {
	hint := "see: " + rejected.log
	if h.retries == in.Head().Rejected.MaxRetries {
		const format = "%v used up its retries (%d): %v"
		return fault.Errorf(fault.RetriesExhausted, format, in, h.retries, rejected).WithHint(hint)
	}
	if h.stalls >= maxStalls {
		const format = "%v: two retries in a row changed neither the work tree nor the failure: %v"
		return fault.Errorf(fault.NoProgress, format, in, rejected).WithHint(hint)
	}
	return nil
}

// sendBack makes the tasks before a failed one run again, the first agent among them with the feedback.
func (r *Runner) sendBack(failed instance, again []instance, rejected *rejection, retry int) {
	firstAgent := firstAgentKey(again)
	for in := range withMembers(again...) {
		r.update(in, func(s *TaskState) {
			s.reset()
			if in.key == firstAgent {
				s.Feedback = rejected.feedback(retry)
				s.FeedbackLog = rejected.log
			}
		})
	}
	rule := failed.Head().Rejected
	retried := event.Event{Type: event.TaskRetry, Attempt: retry, MaxRetries: rule.MaxRetries}
	r.emit(failed, Event{Event: retried, To: rule.To})
}

func firstAgentKey(tasks []instance) string {
	for in := range withMembers(tasks...) {
		if in.Head().Kind == spec.KindAgent {
			return in.key
		}
	}
	return ""
}
