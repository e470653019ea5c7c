package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/proc"
	"perclst/lib/run"
)

// Event is something that happened in a task. For an agent's own events, Type and the other fields are spawn's.
type Event struct {
	event.Event
	Task  string     `json:"task"`
	Title string     `json:"title"`
	State *TaskState `json:"state,omitempty"` // with task_started and task_finished
	To    string     `json:"to,omitempty"`    // with task_retry
}

// Execute runs the tasks and frees the pipeline. onEvent is called from one goroutine at a time.
func (r *Run) Execute(ctx context.Context, onEvent func(Event)) (*Result, error) {
	started := time.Now()
	ctx, stopClock := r.options.Limits.Deadline(ctx)
	defer stopClock()
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	r.onEvent = onEvent
	owner := proc.NewOwner(r.options.KeepProcesses)
	err := r.sequence(proc.WithOwner(ctx, owner), r.pipeline.Tasks, place{dir: r.env.Dir})
	if cause := context.Cause(ctx); err == nil && cause != nil && !fault.Is(cause, fault.LimitReached) { // one reached by the last task stopped nothing
		err = cause
	}
	owner.End()
	_ = os.Remove(worktreesDir(r.env.Store, r.Record.ID)) // unless it holds some
	r.Record.Status = event.StatusOf(err)
	err = cmp.Or(err, r.Record.save(r.env.Store))
	result := r.result(started, err)
	if logErr := r.log.End(result); logErr != nil {
		r.env.Log.Warn("result_not_saved", "%v", logErr)
	}
	r.release()
	ending := run.Ending(result.Content, err)
	ending.RunID, ending.Name = r.Record.ID, filepath.Base(r.Record.File)
	r.env.Notify(ending)
	return result, err
}

func (r *Run) emit(t *spec.Task, e Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	e.Task, e.Title = t.ID, t.Title()
	r.onEvent(e)
	e.Event = run.Abridged(e.Event)
	r.log.Add(e)
}

// attempts is the history of one task's rejections.
type attempts struct {
	retries, stalled int
	fingerprint      string
}

func (r *Run) sequence(ctx context.Context, tasks []*spec.Task, at place) error {
	history := map[*spec.Task]*attempts{}
	for i := 0; i < len(tasks); i++ {
		t := tasks[i]
		err := r.task(ctx, t, at)
		rejected, isRejection := errors.AsType[*rejection](err)
		if !isRejection {
			if err != nil {
				return err
			}
			continue
		}
		history[t] = cmp.Or(history[t], new(attempts))
		if err := history[t].allowRetry(ctx, t, rejected, at.dir); err != nil {
			if t.AllowFailure && !errors.Is(err, context.Cause(ctx)) {
				r.update(t, func(s *TaskState) { s.Tolerated = true })
				continue
			}
			return err
		}
		r.sendBack(t, tasks[t.Rejected.Target:i], rejected, history[t].retries)
		i = t.Rejected.Target - 1
	}
	return nil
}

func (a *attempts) allowRetry(ctx context.Context, t *spec.Task, rejected *rejection, dir string) error {
	hint := "see: " + rejected.log
	if a.retries == t.Rejected.MaxRetries {
		return fault.Errorf(fault.RetriesExhausted, "%v used up its retries (%d): %v", t, a.retries, rejected).WithHint(hint)
	}
	if t.Rejected.MaxRetries > 2 { // else the retries run out first
		now := fingerprint(ctx, dir, rejected.essence)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if a.stalled++; now != a.fingerprint {
			a.stalled, a.fingerprint = 0, now
		}
	}
	if a.stalled == 2 {
		return fault.Errorf(fault.NoProgress, "%v: two retries in a row changed neither the work tree nor the failure: %v", t, rejected).WithHint(hint)
	}
	a.retries++
	return nil
}

// sendBack makes the tasks before a failed one run again, the first agent among them with the feedback.
func (r *Run) sendBack(failed *spec.Task, again []*spec.Task, rejected *rejection, retry int) {
	feedback := rejected.feedback(retry)
	for t := range spec.All(again...) {
		r.update(t, func(s *TaskState) {
			s.reset()
			if t.Type == spec.Agent && feedback != "" {
				s.Feedback, s.FeedbackLog, feedback = feedback, rejected.log, ""
			}
		})
	}
	r.emit(failed, Event{Event: event.Event{Type: event.TaskRetry, Attempt: retry, MaxRetries: failed.Rejected.MaxRetries}, To: failed.Rejected.To})
}

// task runs t unless it is finished. Only a task with Rejected returns a *rejection.
func (r *Run) task(ctx context.Context, t *spec.Task, at place) error {
	if state := r.state(t); state.Finished() {
		return nil
	}
	if t.IsLeaf() {
		select {
		case r.slots <- struct{}{}:
			defer func() { <-r.slots }()
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	started := time.Now()
	state := r.update(t, func(s *TaskState) {
		if s.Status, s.Attempts, s.Error, s.ExitCode = event.Active, s.Attempts+1, "", nil; t.IsLeaf() {
			s.Log = filepath.Join(r.env.Store.RunDir(r.Record.ID), fmt.Sprintf("%s-%d.log", t.ID, s.Attempts))
		}
	})
	r.emit(t, Event{Event: event.Event{Type: event.TaskStarted}, State: new(state)})

	err := r.perform(ctx, t, state, at)
	if t.IsLeaf() {
		// A task counts as finished only once its work is saved. Any other ending already says why it is not.
		_, mayGoOn := errors.AsType[*rejection](err)
		if saveErr := at.save(ctx); saveErr != nil && (err == nil || mayGoOn) {
			err = saveErr
		}
	}
	rejected, isRejection := errors.AsType[*rejection](err)
	tolerated := isRejection && t.Rejected == nil && t.AllowFailure
	stopped := err != nil && ctx.Err() != nil
	state = r.update(t, func(s *TaskState) {
		s.Status, s.Tolerated, s.DurationMS = event.StatusOf(err), tolerated, s.DurationMS+time.Since(started).Milliseconds()
		if stopped {
			s.Status = event.Interrupted
			if cause := fault.AsError(context.Cause(ctx)); cause.Limit != "" {
				s.Error = cause.Msg
			}
		} else if err != nil && t.IsLeaf() {
			s.Error = err.Error()
		}
	})
	r.emit(t, Event{Event: event.Event{Type: event.TaskFinished}, State: &state})
	switch {
	case err == nil || tolerated:
		return nil
	case !t.IsLeaf(), isRejection && t.Rejected != nil:
		return err
	case isRejection:
		return fault.Errorf(cmp.Or(rejected.code, fault.TaskFailed), "%v failed: %v", t, err).WithHint("see: " + state.Log)
	}
	return fmt.Errorf("%v: %w", t, err)
}

func (r *Run) perform(ctx context.Context, t *spec.Task, state TaskState, at place) error {
	switch {
	case t.Type == spec.Agent:
		return r.agent(ctx, t, state, at.dir)
	case t.Type == spec.Script:
		return r.script(ctx, t, state, at)
	case t.Worktree:
		return r.inWorktrees(ctx, t, state, at)
	case t.Type == spec.Parallel:
		return r.parallel(ctx, t.Tasks, func(*spec.Task) place { return at })
	}
	return r.sequence(ctx, t.Tasks, at)
}

// parallel stops the other tasks when one fails.
func (r *Run) parallel(ctx context.Context, tasks []*spec.Task, placeOf func(*spec.Task) place) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.options.Jobs)
	for _, t := range tasks {
		group.Go(func() error { return r.task(ctx, t, placeOf(t)) })
	}
	return group.Wait()
}
