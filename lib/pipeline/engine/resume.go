package engine

import (
	"context"
	"slices"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
)

// settleStart decides which finished tasks of an unfinished run are done again. It stores nothing.
func (r *Runner) settleStart(record *Record, states *stateTable) error {
	if r.options.From != "" {
		return r.goOnFrom(record, states)
	}
	tail := states.tailOf(r.topLevel())
	stored := folderOf(r.env.Store, record.ID)
	if !tail.dependsOnTree() || !r.treeChanged(context.Background(), stored) {
		return nil
	}
	if script := slices.IndexFunc(tail.finished, func(in instance) bool { return !in.isCheck() }); script >= 0 {
		switch {
		case !tail.followsAgent:
		case disk.Exists(stored.tree()):
			return r.treeConflict(record, states, tail.finished[script], tail.finished[0])
		default:
			r.env.Log.Warn("tree_unknown", "run %s has no note of its files, so %v is taken to hold for them still",
				record.ShortID(), tail.finished[script])
		}
	}
	for _, in := range tail.finished {
		if in.isCheck() {
			r.env.Log.Notice("checking_again", "The files may have changed since %v, so it runs again.", in)
			states.reopen(in.key)
		}
	}
	return nil
}

func (r *Runner) treeConflict(record *Record, states *stateTable, script, first instance) error {
	for group := range withMembers(r.topLevel()...) { // naming one branch would leave out those beside it
		if holds(group.key, first.key) && !states.tailOfTask(group).followsAgent {
			first = group
			break
		}
	}
	hint := "say where to go on: --from " + first.key + " repeats that task and those after it"
	if next, found := states.firstUnfinished(r.topLevel()); found {
		hint += ", and --from " + next.key + " repeats nothing"
	}
	const format = "the files have changed since run %s stopped, and %v has finished with the old ones"
	return fault.Errorf(fault.Conflict, format, record.ShortID(), script).WithHint(hint)
}

// tail is what has finished since the last agent that works on the files, in file order.
type tail struct {
	finished     []instance
	followsAgent bool
}

func (t tail) dependsOnTree() bool {
	return t.followsAgent && len(t.finished) > 0 || slices.ContainsFunc(t.finished, instance.isCheck)
}

// tailOf returns the tail of tasks that run in order.
func (t *stateTable) tailOf(tasks []instance) (all tail) {
	for _, in := range tasks {
		own := t.tailOfTask(in)
		if own.followsAgent {
			all = own
		} else {
			all.finished = append(all.finished, own.finished...)
		}
	}
	return all
}

// tailOfTask takes a group with worktrees as one task, since its members saw other trees.
func (t *stateTable) tailOfTask(in instance) (all tail) {
	switch state := t.get(in); {
	case in.isLeaf() || in.hasWorktrees():
		for member := range withMembers(in) {
			if member.Head().Kind == spec.KindAgent && !member.isCheck() && t.get(member).hasBegun() {
				return tail{followsAgent: true}
			}
		}
		if state.Finished() && state.Status != event.Skipped {
			all.finished = []instance{in}
		}
	case in.Head().Kind == spec.KindParallel:
		for _, member := range in.members() {
			own := t.tailOfTask(member)
			all.finished = append(all.finished, own.finished...)
			all.followsAgent = all.followsAgent || own.followsAgent
		}
	default:
		return t.tailOf(in.members())
	}
	return all
}

// hasBegun also holds for an agent that a retry has gone back to.
func (s TaskState) hasBegun() bool {
	return s.Status != event.Pending && s.Status != event.Skipped || s.Feedback != ""
}

// reopen makes the run enter a task again, and the groups that hold it.
func (t *stateTable) reopen(key string) {
	for {
		if i, known := t.indexOf[key]; known && (t.list[i].Finished() || t.list[i].Merged) {
			t.list[i].reset()
		}
		dot := strings.LastIndexByte(key, '.')
		if dot < 0 {
			return
		}
		key = key[:dot]
	}
}

// goOnFrom repeats the task that --from names, and all that follows it. It passes over no unfinished task.
func (r *Runner) goOnFrom(record *Record, states *stateTable) error {
	if len(record.Tasks) == 0 {
		return fault.Errorf(fault.Usage, "--from continues a run, and %s has none to continue", r.pipeline.File)
	}
	target, err := (&Record{ID: record.ID, Tasks: states.list}).Task(r.options.From)
	if err != nil {
		return err
	}
	before, onward := splitAt(r.topLevel(), false, target.ID)
	if missed, found := states.firstUnfinished(before); found {
		const format = "--from %s would pass over %v, which has not finished"
		return fault.Errorf(fault.Usage, format, r.options.From, missed).WithHint("to skip a task, give it done: true")
	}
	for in := range withMembers(onward...) {
		isAskedFor := target.Status == event.Skipped && holds(target.ID, in.key)
		if isAskedFor || states.get(in).Status != event.Skipped {
			states.reopen(in.key)
		}
	}
	return nil
}

// holds reports whether key is that of the group itself or of a task within it.
func holds(group, key string) bool { return key == group || strings.HasPrefix(key, group+".") }

// splitAt returns the tasks that run before the one with key, and that one with those that run after it.
// Those that run beside it are in neither.
func splitAt(tasks []instance, atOnce bool, key string) (before, onward []instance) {
	i := slices.IndexFunc(tasks, func(in instance) bool { return holds(in.key, key) })
	onward = []instance{tasks[i]}
	if tasks[i].key != key {
		before, onward = splitAt(tasks[i].members(), tasks[i].Head().Kind == spec.KindParallel, key)
	}
	if atOnce {
		return before, onward
	}
	return slices.Concat(tasks[:i], before), slices.Concat(onward, tasks[i+1:])
}

// firstUnfinished returns the innermost task at which the run goes on.
func (t *stateTable) firstUnfinished(tasks []instance) (instance, bool) {
	for _, in := range tasks {
		if t.get(in).Finished() {
			continue
		}
		if member, found := t.firstUnfinished(in.members()); found {
			return member, true
		}
		return in, true
	}
	return instance{}, false
}
