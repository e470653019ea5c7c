// Package run is the one path by which a prompt runs in a session: lock, spawn, record.
// It also finds, follows, waits for and stops the runs of other processes.
package run

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/procedure"
	"perclst/lib/sandbox"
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
	Worktree  bool     // a new session gets one of its own
	Detached  bool     // there will be no terminal, so questions wait for perclst approve
	RunID     string   // of the pipeline that it is a task of
	// Sandboxed, if set, overrides the session and the config. Grants widen the sandbox.
	Sandboxed *bool
	Grants    sandbox.Grants
	// Judge, if set, may fail a run that claude finished.
	Judge func(*event.Result) error
}

// Job is a prompt that is ready to run, holding its session's lock.
type Job struct {
	Record  *session.Record
	Request spawn.Request

	env                      Env
	claim, presence          *disk.Claim
	procedure                *procedure.Procedure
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
	record.Name = o.Name
	record.FirstPrompt = session.Gist(o.Prompt)
	record.Pending = true
	r := &Job{Record: record, env: env}
	if err := r.plan(o); err != nil {
		return nil, err
	}
	record.Metadata = session.Metadata{Status: event.Active, Labels: text.Union(o.Labels)}
	if o.Worktree {
		record.Worktree = session.InWorktree
		record.KnownDir = env.Store.AgentDir(record)
	}
	claim, err := env.Store.Claim(record)
	if err != nil {
		return nil, err
	}
	r.claim = claim
	if err := r.create(); err != nil {
		claim.Release()
		_ = os.Remove(env.Store.ClaimPath(record.ID)) // an empty file, at worst
		return nil, err
	}
	if o.Worktree {
		if err := r.makeWorktree(); err != nil {
			defer claim.Release()
			return nil, r.conclude(new(event.Result), err)
		}
	}
	r.arrive()
	return r, nil
}

// create stores a new session and begins its log, or does neither.
func (r *Job) create() error {
	store := r.env.Store
	create := store.Create
	if r.options.RunID != "" {
		create = store.CreateForTask
	}
	if err := create(r.Record); err != nil {
		return err
	}
	if err := r.log.Begin(); err != nil {
		return errors.Join(err, store.Abandon(r.Record))
	}
	return nil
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
	r.arrive()
	return r, nil
}

func (r *Job) reopen(id string, o Options) (err error) {
	store := r.env.Store
	r.Record, err = store.Get(id) // the last run may have ended since it was read
	if err != nil {
		return err
	}
	if r.Record.In(o.Cwd).HasWorktree() {
		if err := r.resumeWorktree(o); err != nil {
			return err
		}
	}
	o.Resume, err = store.Reinstate(r.Record.In(o.Cwd))
	if err != nil {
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
	costGap := r.Record.CostGap || r.earlierStatus != event.Completed && endsUnpriced(store, r.Record.In(o.Cwd))
	r.Record, err = store.Update(id, func(record *session.Record) {
		record.CostGap = costGap
		record.Settings = settings
		record.Pending = false
		record.Metadata.Status = event.Active
		record.Name = cmp.Or(o.Name, record.Name)
		record.Metadata.Labels = text.Union(record.Metadata.Labels, o.Labels)
	})
	if err != nil {
		return err
	}
	return r.log.Begin()
}

// endsUnpriced reports whether claude was killed before it noted what its last replies cost.
// Once another run has added its own total, the transcript no longer shows that.
func endsUnpriced(store *session.Store, record *session.Record) bool {
	file, err := store.OpenTranscript(record)
	if err != nil {
		return false
	}
	defer file.Close()
	counts, err := file.Count()
	return err == nil && counts.HasUnpriced()
}

// Fork prepares a run in a new session that starts as a copy of parent.
func Fork(env Env, parent *session.Record, o Options) (*Job, error) {
	env, err := env.enter(parent, o)
	if err != nil {
		return nil, err
	}
	record, err := env.copySession(parent, o)
	if err != nil {
		return nil, err
	}
	r, err := Resume(env, record, o)
	if err != nil {
		return nil, errors.Join(err, env.Store.Abandon(record))
	}
	r.forked = true
	r.update(func(record *session.Record) { record.FirstPrompt = session.Gist(o.Prompt) })
	return r, nil
}
