package overview

import (
	"slices"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/pipeline/engine"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/session"
)

// Running returns the running sessions and pipeline runs that match, oldest first.
func Running(env run.Env, filter session.Filter) ([]run.Target, error) {
	return selectRuns(env, filter, nil)
}

// Awaitable is Running, with the detached runs that ended before anyone waited for them. Their failures count too.
func Awaitable(env run.Env, filter session.Filter) ([]run.Target, error) {
	return selectRuns(env, filter, run.Unwaited(env.Store))
}

func selectRuns(env run.Env, filter session.Filter, unwaited map[string]*session.Record) ([]run.Target, error) {
	isWanted := func(r *session.Record) bool {
		_, isUnwaited := unwaited[r.ID]
		return r.Running() || isUnwaited
	}
	candidates, err := env.Store.Select(isWanted)
	if err != nil {
		return nil, err
	}
	candidates = append(candidates, abandoned(env.Store, unwaited)...)
	covered := map[string]bool{} // a pipeline run stands for its agents
	for _, pipeline := range PipelineRuns(env) {
		described := asSession(pipeline)
		if !isWanted(described) {
			continue
		}
		described.Project = git.MainCheckout(git.Checkout(disk.Real(pipeline.Dir)))
		if !filter.Matches(described) {
			continue
		}
		candidates = append(candidates, described)
		for _, task := range pipeline.Tasks {
			covered[task.SessionID] = covered[task.SessionID] || described.Running() && isInProgress(task.Status)
		}
	}
	slices.SortFunc(candidates, func(a, b *session.Record) int { return a.CreatedAt.Compare(b.CreatedAt) })
	var targets []run.Target
	for _, r := range candidates {
		if filter.Matches(r) && !covered[r.ID] && !enclosesCaller(env.Store, r.ID) {
			targets = append(targets, run.TargetOf(env.Store, r.ID))
		}
	}
	return targets, nil
}

func isInProgress(status event.Status) bool { return status == event.Active || status == event.Waiting }

// asSession describes a pipeline run to a filter. It has no name and no labels.
func asSession(r *engine.Record) *session.Record {
	return &session.Record{ID: r.ID, CreatedAt: r.StartedAt, Metadata: session.Metadata{Status: r.Status}}
}

// abandoned returns the records of the first runs that failed before they made a session.
func abandoned(store *session.Store, unwaited map[string]*session.Record) []*session.Record {
	var records []*session.Record
	for id, r := range unwaited {
		if r != nil && isMissing(store, id) && isMissing(store.Trash(), id) {
			r.Metadata.Status = event.Failed
			records = append(records, r)
		}
	}
	return records
}

func isMissing(store *session.Store, id string) bool {
	_, err := store.Get(id)
	return fault.Is(err, fault.SessionNotFound)
}

// enclosesCaller reports whether this process is a part of that run, and so must not wait for it or stop it.
func enclosesCaller(store *session.Store, id string) bool {
	holder := store.Holder(id)
	return holder != nil && proc.IsAncestor(holder.PID)
}

// PipelineRuns returns every pipeline run, newest first, with the status that MarkWaiting gives it.
func PipelineRuns(env run.Env) []*engine.Record {
	runs := engine.Runs(env.Store, "", env.Log)
	for _, r := range runs {
		MarkWaiting(env.Store, r)
	}
	return runs
}

// MarkWaiting gives the status waiting to each task whose agent has it, and then to the run.
func MarkWaiting(store *session.Store, r *engine.Record) {
	for i, task := range r.Tasks {
		if task.Status != event.Active {
			continue
		}
		agent, err := store.Get(task.SessionID)
		if err == nil && agent.Metadata.Status == event.Waiting {
			r.Tasks[i].Status = event.Waiting
			r.Status = event.Waiting
		}
	}
}
