package run

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/google/uuid"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/procedure"
	"perclst/lib/spawn"
	"perclst/lib/text"
)

// plan settles the session's settings and the request. What the config and the
// procedure grant is read anew each run and never stored, so that it can be taken back.
func (r *Job) plan(o Options) error {
	p, err := r.loadProcedure(o.Procedure)
	if err != nil {
		return err
	}
	r.options = o
	r.keepSettings(p)
	r.procedure = p
	r.log = LogOf(r.env.Store, r.Record.ID)
	if _, err := proc.Plumbing("perclst-spawn"); err != nil {
		return err
	}
	return r.settleRequest()
}

func (r *Job) settleRequest() error {
	r.Request = r.newRequest(r.procedure)
	if err := r.planSandbox(); err != nil {
		return err
	}
	return r.Request.Check()
}

// loadProcedure loads the one that was asked for, else the session's. With neither it returns an empty one.
func (r *Job) loadProcedure(asked string) (*procedure.Procedure, error) {
	if asked != "" {
		return procedure.Load(r.env.Config, asked, r.env.Log)
	}
	kept := r.Record.Settings
	if kept.Procedure == "" {
		return new(procedure.Procedure), nil
	}
	p, err := procedure.Load(r.env.Config, kept.Procedure, r.env.Log)
	if kept.Foreign && fault.Is(err, fault.ProcedureNotFound) {
		r.env.Log.Warn("procedure_not_found",
			"this imported session had the procedure %q, which is not installed here", kept.Procedure)
		return new(procedure.Procedure), nil
	}
	if err != nil {
		return nil, err
	}
	if kept.Foreign { // a bundle chose it, not the user
		p.AllowedTools = nil
	}
	return p, nil
}

// keepSettings puts in the record what holds for later runs too.
func (r *Job) keepSettings(p *procedure.Procedure) {
	o, c, kept := r.options, r.env.Config, &r.Record.Settings
	if o.Procedure != "" {
		kept.Procedure = p.Name
		kept.Foreign = false
	}
	kept.Model = cmp.Or(o.Model, kept.Model, p.Model, c.Model)
	kept.Effort = cmp.Or(o.Effort, kept.Effort, p.Effort, c.Effort)
	kept.DisallowedTools = text.Union(kept.DisallowedTools, p.DisallowedTools, o.DisallowedTools)
	if o.AllowedTools != nil && o.RunID == "" {
		kept.AllowedTools = o.AllowedTools
	}
	if !o.Resume {
		kept.FirstPromptHash = promptHash(p.Body)
	}
}

func promptHash(systemPrompt string) string {
	if systemPrompt == "" {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(systemPrompt)))
}

func (r *Job) newRequest(p *procedure.Procedure) spawn.Request {
	o, c, kept := r.options, r.env.Config, r.Record.Settings
	q := o.Request
	q.Cwd = cmp.Or(o.Cwd, r.env.Store.AgentDir(r.Record))
	q.SessionID = r.Record.ClaudeSessionID
	q.PromptID = uuid.NewString()
	q.Title = cmp.Or(o.Title, "Session "+r.Record.Title())
	q.Model = kept.Model
	q.Effort = kept.Effort
	q.SystemPrompt = p.Body
	q.SameSystemPrompt = promptHash(p.Body) == kept.FirstPromptHash
	q.AllowedTools = r.allowedTools(p)
	q.EditsAllowed = kept.EditsAllowedIn != "" && disk.SamePath(kept.EditsAllowedIn, disk.Real(q.Cwd))
	q.EditsExcept = []string{string(c.Home), c.SessionsDir, c.LogsDir}
	q.DisallowedTools = text.Union(configDenials(c, q.Cwd), kept.DisallowedTools)
	q.ClaudeCommand = c.ClaudeCommand
	q.ConfigDir = c.Checkout
	q.Limits = o.Limits.Over(c.Limits)
	q.OnPermission = cmp.Or(o.OnPermission, c.OnPermission)
	if o.Detached && cmp.Or(q.OnPermission, "ask") == "ask" {
		q.OnPermission = "wait"
	}
	return q
}

func (r *Job) allowedTools(p *procedure.Procedure) []string {
	allowed := r.Record.AllowedTools
	if r.options.RunID != "" { // a task has the tools that its file shows, and they end with it
		allowed = r.options.AllowedTools
	}
	if allowed == nil { // an empty list allows nothing
		allowed = text.Union(r.env.Config.AllowedTools, p.AllowedTools)
	}
	return text.Union(allowed, r.Record.AlwaysAllowed, r.options.Granted)
}
