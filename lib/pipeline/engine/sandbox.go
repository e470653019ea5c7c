package engine

import (
	"context"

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

// needsSandbox reports whether any of the tasks would be confined.
func (r *Runner) needsSandbox(tasks []spec.Task, around place) bool {
	for _, task := range tasks {
		at := around.of(task)
		if spec.IsLeaf(task) && r.confines(at) || r.needsSandbox(task.Children(), at) {
			return true
		}
	}
	return false
}

// admitSandbox refuses a run whose sandbox cannot be had, before any task runs.
func (r *Runner) admitSandbox(asked Confinement) error {
	if !r.needsSandbox(r.pipeline.Tasks, place{sandbox: asked.Enabled}) {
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
func (r *Runner) runConfined(ctx context.Context, command proc.Command) (commandExit, error) {
	grants := r.env.Config.Sandbox.Grants.With(r.record.Sandbox.Grants)
	policy, err := sandbox.New(r.env.Store.Home, command.Dir, grants)
	if err != nil {
		return commandExit{}, err
	}
	policy.Hide(r.env.Config.SessionsDir, r.env.Config.LogsDir)
	if err := policy.Prepare(ctx); err != nil {
		return commandExit{}, err
	}
	command.Sandbox = policy.ForProcess(r.folder.outputs())
	exit, runErr := r.peer.runCommand(ctx, command)
	collecting, stopCollecting := git.Linger(ctx)
	defer stopCollecting()
	if err := policy.Collect(collecting); err != nil && runErr == nil {
		return exit, err
	}
	return exit, runErr
}
