package engine

import (
	"fmt"
	"iter"
	"strconv"

	"perclst/lib/pipeline/spec"
)

// instance is one occurrence of a task in a run. All that a run keeps about a task goes by the instance's key:
// its state, logs, answer, events and worktree. A key is built from the key of the group that the instance runs in,
// not from the task's place in the file, so a group that repeats its tasks need only give each round its own prefix.
type instance struct {
	spec.Task
	key string
}

// instancesOf numbers a list of tasks after prefix.
func instancesOf(tasks []spec.Task, prefix string) []instance {
	instances := make([]instance, len(tasks))
	for i, t := range tasks {
		instances[i] = instance{Task: t, key: prefix + strconv.Itoa(i+1)}
	}
	return instances
}

func (in instance) members() []instance { return instancesOf(in.Children(), in.key+".") }

func (in instance) isLeaf() bool { return spec.IsLeaf(in.Task) }

// isCheck reports whether the task judges the work, and so may safely run again.
func (in instance) isCheck() bool { return in.Head().Rejected != nil }

func (in instance) hasWorktrees() bool {
	group, isParallel := in.Task.(*spec.Parallel)
	return isParallel && group.Worktree
}

func (in instance) allowsFailure() bool {
	script, isScript := in.Task.(*spec.Script)
	return isScript && script.AllowFailure
}

func (in instance) String() string { return fmt.Sprintf("task %s (%s)", in.key, in.Head().Title) }

// withMembers yields the instances and all that they hold, in file order.
func withMembers(instances ...instance) iter.Seq[instance] {
	return func(yield func(instance) bool) { walk(instances, yield) }
}

func walk(instances []instance, yield func(instance) bool) bool {
	for _, in := range instances {
		if !yield(in) || !walk(in.members(), yield) {
			return false
		}
	}
	return true
}
