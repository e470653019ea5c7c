package engine

import (
	"context"
	"fmt"
	"time"

	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/pipeline/spec"
	"perclst/lib/session"
	"perclst/lib/snapshot"
)

// wholeRun stands where a task's key would, for the snapshots around all the tasks.
const wholeRun = "run"

// watchFiles takes a snapshot of the work tree that holds dir, and returns the function that takes the second.
// A failure is only a warning: the work matters more than its diff.
func (r *Runner) watchFiles(ctx context.Context, key, dir string) (finish func()) {
	if !r.env.Config.Snapshots {
		return func() {}
	}
	warn := func(err error) {
		if err != nil && ctx.Err() == nil {
			r.env.Log.Warn("no_snapshot", "perclst diff may not show what this pipeline changes: %v", err)
		}
	}
	store := r.env.Store
	id := fmt.Sprintf("%s@%020d", key, time.Now().UnixNano())
	recorder, err := snapshot.Open(store.Home, r.record.ID).Watch(ctx, id, dir, store.Dir, store.Logs)
	warn(err)
	if recorder == nil {
		return func() {}
	}
	return func() {
		lingering, cancel := git.Linger(ctx)
		defer cancel()
		_, err := recorder.End(lingering, true, nil)
		warn(err)
	}
}

// watchTask leaves out the unnamed scripts in the checkout. There may be thousands, each quicker than a snapshot.
func (r *Runner) watchTask(ctx context.Context, a attempt) (finish func()) {
	if head := a.Head(); head.Kind == spec.KindScript && head.Name == "" && a.tree == nil {
		return func() {}
	}
	return r.watchFiles(ctx, a.key, a.dir)
}

// Snapshots returns what the whole run did to the files, each time that it was started or continued.
func (r *Record) Snapshots(store *session.Store) []snapshot.Recording {
	return snapshot.Open(store.Home, r.ID).LoadAll(wholeRun + "@")
}

// TaskSnapshots returns what each attempt of a task did to the files.
func (r *Record) TaskSnapshots(store *session.Store, task TaskState) []snapshot.Recording {
	return snapshot.Open(store.Home, r.ID).LoadAll(task.ID + "@")
}

// Task returns the task that a number such as 2.1 names, or else the last that has this name and has begun.
func (r *Record) Task(reference string) (TaskState, error) {
	var named TaskState
	for _, task := range r.Tasks {
		if task.ID == reference {
			return task, nil
		}
		if task.Name == reference && reference != "" && (named.ID == "" || task.Attempts > 0) {
			named = task
		}
	}
	if named.ID == "" {
		return named, fault.Errorf(fault.NotFound, "run %s has no task %q", r.ShortID(), reference).
			WithHint("see: perclst runs " + r.ShortID())
	}
	return named, nil
}
