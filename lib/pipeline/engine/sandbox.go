package engine

import (
	"context"
	"errors"

	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/pipeline/spec"
	"perclst/lib/proc"
	"perclst/lib/sandbox"
)

// Confinement is what the user asked of a run's sandbox. It is stored, so that a continued run keeps it.
type Confinement struct {
	// Enabled is nil where the config decides, and for an agent first its session.
	Enabled *bool `json:"enabled,omitempty"`
	sandbox.Grants
}

// over returns c, with what an unfinished run was given besides. To turn the sandbox off forgets that.
func (c Confinement) over(earlier Confinement) Confinement {
	if c.Enabled != nil && !*c.Enabled {
		return c
	}
	if earlier.Enabled != nil && *earlier.Enabled {
		c.Enabled = earlier.Enabled
	}
	c.Grants = earlier.With(c.Grants)
	return c
}

// of returns the place as it is for a task, which may turn the sandbox on or off for itself and its members.
func (p place) of(task spec.Task) place {
	if choice := task.Head().Sandbox; choice != nil {
		p.sandbox = choice
	}
	return p
}

// confines reports whether a task in this place is sandboxed. An agent may also be so by its session.
func (r *Runner) confines(at place) bool {
	if at.sandbox != nil {
		return *at.sandbox
	}
	return r.env.Config.Sandbox.Enabled
}

// confinedTasks returns the agents and scripts that are sandboxed, among these tasks and their members.
func (r *Runner) confinedTasks(tasks []instance, around place) (confined []instance) {
	for _, in := range tasks {
		at := around.of(in.Task)
		if in.isLeaf() && r.confines(at) {
			confined = append(confined, in)
		}
		confined = append(confined, r.confinedTasks(in.members(), at)...)
	}
	return confined
}

// setupConfinement returns the sandbox for a group's worktree.setup, or nil. Setup often needs the network, and
// has it until a confined task has run, which may have changed what setup runs.
func (r *Runner) setupConfinement(group attempt) *sandbox.Grants {
	if group.sandbox != nil && !*group.sandbox {
		return nil
	}
	for _, in := range r.confinedTasks(r.topLevel(), place{sandbox: r.record.Sandbox.Enabled}) {
		if r.journal.state(in).Attempts > 0 {
			return &r.record.Sandbox.Grants
		}
	}
	return nil
}

// admitSandbox refuses a run whose sandbox cannot be had, before any task runs.
func (r *Runner) admitSandbox(asked Confinement) error {
	if len(r.confinedTasks(r.topLevel(), place{sandbox: asked.Enabled})) == 0 {
		if r.options.Sandbox.IsEmpty() {
			return nil
		}
		return fault.Errorf(fault.Usage, "--allow-domain and --allow-write widen a sandbox, and this run has none").
			WithHint("add --sandbox")
	}
	if _, err := sandbox.New(r.env.Store.Home, r.env.Dir, asked.Grants); err != nil {
		return err
	}
	return sandbox.Available()
}

// runConfined runs a command in the sandbox of its directory, and then takes its commits out of there.
func (r *Runner) runConfined(ctx context.Context, command proc.Command, logPath string) (commandExit, error) {
	policy, err := r.env.OpenSandbox(ctx, command.Dir, r.record.Sandbox.Grants)
	if err != nil {
		return commandExit{}, err
	}
	command.Sandbox = policy.ForProcess(r.folder.outputs())
	exit, runErr := r.peer.runCommand(ctx, command)
	collecting, stopCollecting := git.Linger(ctx)
	defer stopCollecting()
	if err := policy.Collect(collecting); err != nil && runErr == nil {
		return exit, err
	}
	if errors.Is(exit.failure, proc.ErrNoSandbox) { // that is no verdict on the work, and no retry would help
		return commandExit{}, fault.Errorf(fault.CommandMissing, "%v", exit.failure).WithHint("see: " + logPath)
	}
	return exit, runErr
}
