package run

import (
	"cmp"
	"os"

	"perclst/lib/fault"
	"perclst/lib/sandbox"
)

// planSandbox settles whether the run is confined, and keeps that with the session.
// As with other rights, what the config or a pipeline's task grants is never stored.
func (r *Job) planSandbox() error {
	o, c, kept := r.options, r.env.Config, &r.Record.Settings
	confined := kept.Sandbox != nil || c.Sandbox.Enabled
	if o.Sandboxed != nil {
		confined = *o.Sandboxed
	}
	if !confined && !o.Grants.IsEmpty() {
		return fault.Errorf(fault.Usage, "--allow-domain and --allow-write widen a sandbox, and this run has none").
			WithHint("add --sandbox")
	}
	if !confined {
		if !r.isTask() {
			kept.Sandbox = nil
		}
		return nil
	}

	here, err := os.Getwd() // where the flags were typed, which need not be the session's folder
	if err != nil {
		return err
	}
	asked, err := o.Grants.Clean(here)
	if err != nil {
		return err
	}
	var stored sandbox.Grants
	if kept.Sandbox != nil {
		stored = *kept.Sandbox
	}
	if !r.isTask() {
		stored = stored.With(asked)
	}
	kept.Sandbox = &stored
	r.Request.Sandbox = new(c.Sandbox.With(stored).With(asked))
	// Whoever can write a session's record can take its sandbox away.
	r.Request.SandboxHides = []string{c.SessionsDir, c.LogsDir}
	r.Request.SandboxExcepts = o.Granted
	// An agent that is left alone in a sandbox goes on without what is outside, unless it was told to wait.
	if o.Detached && cmp.Or(o.OnPermission, c.OnPermission) == "" {
		r.Request.OnPermission = "deny"
	}
	return nil
}
