package engine

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
)

// attempt is one try at an instance.
type attempt struct {
	instance
	place
	state   TaskState // as it was when the attempt began
	started time.Time
}

// runTask takes a task of any kind from start to end, unless it is finished.
// Only a task that has "rejected" returns a *rejection.
func (r *Runner) runTask(ctx context.Context, in instance, at place) error {
	if r.journal.state(in).Finished() {
		return nil
	}
	if in.isLeaf() {
		select {
		case r.slots <- struct{}{}:
			defer func() { <-r.slots }()
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	a := r.startAttempt(in, at.of(in.Task))
	finishSnapshot := r.watchTask(ctx, a)
	err := r.perform(ctx, a)
	finishSnapshot()
	if notesTree(a) {
		r.noteTree(ctx)
	}
	if in.isLeaf() {
		err = a.saveWork(ctx, err)
	}
	r.endAttempt(ctx, a, err)
	return a.errorForGroup(err)
}

// perform does what is particular to each kind of task.
func (r *Runner) perform(ctx context.Context, a attempt) error {
	switch task := a.Task.(type) {
	case *spec.Agent:
		return r.runAgent(ctx, task, a)
	case *spec.Script:
		return r.runScript(ctx, task, a)
	case *spec.Sequence:
		return r.runSequence(ctx, a.members(), a.place)
	case *spec.Parallel:
		if task.Worktree {
			return r.runInWorktrees(ctx, a)
		}
		return r.runParallel(ctx, branchesOf(a))
	}
	return fault.Errorf(fault.Internal, "no way to run a task of type %s", a.Head().Kind)
}

func (r *Runner) startAttempt(in instance, at place) attempt {
	started := time.Now()
	state := r.update(in, func(s *TaskState) {
		s.Status = event.Active
		s.Attempts++
		s.Error = ""
		s.ExitCode = nil
		if in.isLeaf() {
			s.Log = filepath.Join(r.env.Store.RunDir(r.record.ID), fmt.Sprintf("%s-%d.log", in.key, s.Attempts))
		}
	})
	r.emit(in, Event{Event: event.Event{Type: event.TaskStarted}, State: &state})
	return attempt{instance: in, place: at, state: state, started: started}
}

// saveWork returns how the attempt ends. The run goes on after a success or a rejection, so those count only
// once the work is saved. Any other failure keeps its own error.
func (a attempt) saveWork(ctx context.Context, err error) error {
	saveErr := a.save(ctx)
	if saveErr != nil && (err == nil || asRejection(err) != nil) {
		return saveErr
	}
	return err
}

func (r *Runner) endAttempt(ctx context.Context, a attempt, err error) {
	state := r.update(a.instance, func(s *TaskState) {
		s.Status = event.StatusOf(err)
		s.Tolerated = a.tolerates(err)
		s.DurationMS += time.Since(a.started).Milliseconds()
		switch {
		case err != nil && ctx.Err() != nil:
			s.Status = event.Interrupted
			if cause := fault.AsError(context.Cause(ctx)); cause.Limit != "" {
				s.Error = cause.Msg
			}
		case err != nil && a.isLeaf():
			s.Error = err.Error()
		}
	})
	r.emit(a.instance, Event{Event: event.Event{Type: event.TaskFinished}, State: &state})
}

// tolerates reports whether the run goes on past this error. A task that can retry must first use up its retries.
func (a attempt) tolerates(err error) bool {
	return asRejection(err) != nil && a.allowsFailure() && a.Head().Rejected == nil
}

// errorForGroup turns the attempt's error into the one that its group acts on.
func (a attempt) errorForGroup(err error) error {
	rejected := asRejection(err)
	switch {
	case err == nil || a.tolerates(err):
		return nil
	case !a.isLeaf():
		return err // it already names the member that failed
	case rejected == nil:
		return fmt.Errorf("%v: %w", a.instance, err)
	case a.Head().Rejected != nil:
		return rejected
	}
	return fault.Errorf(rejected.code, "%v failed: %v", a.instance, rejected).WithHint("see: " + rejected.log)
}

// branch is one task of a parallel group, and where it works.
type branch struct {
	instance
	place
}

// branchesOf puts each member of a group in the group's own place.
func branchesOf(group attempt) (branches []branch) {
	for _, member := range group.members() {
		branches = append(branches, branch{instance: member, place: group.place})
	}
	return branches
}

// runParallel stops the other branches when one fails.
func (r *Runner) runParallel(ctx context.Context, branches []branch) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(r.options.Jobs)
	for _, b := range branches {
		group.Go(func() error { return r.runTask(ctx, b.instance, b.place) })
	}
	return group.Wait()
}
