// Package run is the one path by which a prompt runs in a session: lock, spawn, record.
package run

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/google/uuid"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/procedure"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/spawn"
	"perclst/lib/text"
)

// Options is what the user asked for. Its empty fields fall back on the session, the
// procedure, then the config. A Cwd moves this one run to a worktree of the project.
type Options struct {
	spawn.Request
	Name      string // given to the session
	Procedure string
	Labels    []string // added to the session's
	Granted   []string // rules for this run alone
	Detached  bool     // there will be no terminal, so questions wait for perclst approve
	RunID     string   // of the pipeline that it is a task of
	// Judge, if set, may fail a run that claude finished.
	Judge func(*event.Result) error
}

// Job is a prompt that is ready to run, holding its session's lock.
type Job struct {
	Record  *session.Record
	Request spawn.Request

	env                      Env
	claim                    *disk.Claim
	options                  Options
	log                      *Log
	forked, begun, usedTools bool
	pauses                   []snapshot.Pause
	earlierStatus            event.Status
	notices                  sync.WaitGroup
}

// Start prepares the first run of a new session.
func Start(env Env, o Options) (*Job, error) {
	if err := env.Admit(cmp.Or(o.Cwd, env.Dir), o); err != nil {
		return nil, err
	}
	record := session.New(env.Dir, env.Config.Checkout)
	record.Name, record.Pending = o.Name, true
	r := &Job{Record: record, env: env}
	if err := r.plan(o); err != nil {
		return nil, err
	}
	var err error
	if r.claim, err = env.Store.Claim(record); err != nil {
		return nil, err
	}
	record.Metadata = session.Metadata{Status: event.Active, Labels: text.Union(o.Labels)}
	create := env.Store.Create
	if o.RunID != "" {
		create = env.Store.CreateForTask
	}
	if err = create(record); err == nil {
		if err = r.log.Begin(); err != nil {
			err = errors.Join(err, env.Store.Abandon(record))
		}
	}
	if err != nil {
		r.claim.Release()
		_ = os.Remove(env.Store.ClaimPath(record.ID)) // an empty file, at worst
		return nil, err
	}
	return r, nil
}

// Resume prepares the next run of a session, in its own directory and with its own project's config.
func Resume(env Env, record *session.Record, o Options) (*Job, error) {
	env, err := env.enter(record, o)
	if err != nil {
		return nil, err
	}
	claim, err := env.Store.Claim(record)
	if err != nil {
		return nil, err
	}
	r := &Job{env: env, claim: claim}
	if err := r.reopen(record.ID, o); err != nil {
		claim.Release()
		return nil, err
	}
	return r, nil
}

func (r *Job) reopen(id string, o Options) (err error) {
	store := r.env.Store
	if r.Record, err = store.Get(id); err != nil { // the last run may have ended since it was read
		return err
	}
	if o.Resume, err = store.Reinstate(r.Record.In(o.Cwd)); err != nil {
		return err
	}
	if !o.Resume && !r.Record.Unstarted {
		return session.NoTranscript(r.Record)
	}
	if err := store.DropDeadRules(r.Record); err != nil {
		return err
	}
	if err := r.plan(o); err != nil {
		return err
	}
	settings := r.Record.Settings
	r.earlierStatus = r.Record.Metadata.Status
	r.Record, err = store.Update(id, func(record *session.Record) {
		record.Settings, record.Pending, record.Metadata.Status = settings, false, event.Active
		record.Name = cmp.Or(o.Name, record.Name)
		record.Metadata.Labels = text.Union(record.Metadata.Labels, o.Labels)
	})
	if err != nil {
		return err
	}
	return r.log.Begin()
}

// procedure loads the one that was asked for, which the session then keeps, else the session's.
func (r *Job) procedure(asked string) (*procedure.Procedure, error) {
	kept := &r.Record.Settings
	if asked == "" && kept.Procedure == "" {
		return new(procedure.Procedure), nil
	}
	p, err := procedure.Load(r.env.Config, cmp.Or(asked, kept.Procedure), r.env.Log)
	switch {
	case asked == "" && kept.Foreign && fault.Is(err, fault.ProcedureNotFound):
		r.env.Log.Warn("procedure_not_found", "this imported session had the procedure %q, which is not installed here", kept.Procedure)
		return new(procedure.Procedure), nil
	case err != nil:
		return nil, err
	case asked != "":
		kept.Procedure, kept.Foreign = p.Name, false
	case kept.Foreign:
		p.AllowedTools = nil
	}
	return p, nil
}

// plan settles the session's settings and the request. What the config and the
// procedure grant is read anew each run and never stored, so that it can be taken back.
func (r *Job) plan(o Options) error {
	c, kept := r.env.Config, &r.Record.Settings
	p, err := r.procedure(o.Procedure)
	if err != nil {
		return err
	}
	kept.Model = cmp.Or(o.Model, kept.Model, p.Model, c.Model)
	kept.Effort = cmp.Or(o.Effort, kept.Effort, p.Effort, c.Effort)
	kept.DisallowedTools = text.Union(kept.DisallowedTools, p.DisallowedTools, o.DisallowedTools)
	isTask := o.RunID != ""
	if o.AllowedTools != nil && !isTask {
		kept.AllowedTools = o.AllowedTools
	}
	allowed := kept.AllowedTools
	if isTask { // it has the tools that its file shows, and they end with it
		allowed = o.AllowedTools
	}
	if allowed == nil { // an empty list allows nothing
		allowed = text.Union(c.AllowedTools, p.AllowedTools)
	}
	hash := ""
	if p.Body != "" {
		hash = fmt.Sprintf("%.8x", sha256.Sum256([]byte(p.Body)))
	}
	if !o.Resume {
		kept.FirstPromptHash = hash
	}

	q := o.Request
	q.Cwd, q.SessionID, q.Model, q.Effort = cmp.Or(o.Cwd, r.Record.WorkingDir), r.Record.ClaudeSessionID, kept.Model, kept.Effort
	q.SystemPrompt, q.SameSystemPrompt = p.Body, hash == kept.FirstPromptHash
	q.AllowedTools = text.Union(allowed, kept.AlwaysAllowed, o.Granted)
	q.DisallowedTools = text.Union(configDenials(c, q.Cwd), kept.DisallowedTools)
	q.OnPermission = cmp.Or(o.OnPermission, c.OnPermission)
	q.ClaudeCommand, q.Title = c.ClaudeCommand, cmp.Or(o.Title, "Session "+r.Record.Title())
	q.ConfigDir = c.Checkout
	q.Limits, q.PromptID = o.Limits.Over(c.Limits), uuid.NewString()
	if o.Detached && cmp.Or(q.OnPermission, "ask") == "ask" {
		q.OnPermission = "wait"
	}
	r.Request, r.options, r.log = q, o, LogOf(r.env.Store, r.Record.ID)
	if _, err := proc.Plumbing("perclst-spawn"); err != nil {
		return err
	}
	return r.Request.Check()
}

// Fork prepares a run in a new session that starts as a copy of parent.
func Fork(env Env, parent *session.Record, o Options) (*Job, error) {
	env, err := env.enter(parent, o)
	if err != nil {
		return nil, err
	}
	record, err := env.Store.Rewind(parent, 0, o.Name)
	if err != nil {
		return nil, err
	}
	r, err := Resume(env, record, o)
	if err != nil {
		return nil, errors.Join(err, env.Store.Abandon(record))
	}
	r.forked = true
	return r, nil
}
