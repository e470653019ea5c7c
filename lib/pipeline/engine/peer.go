package engine

import (
	"context"
	"errors"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/session"
)

// peer does the work that the engine orders. Tests put one in its place that starts no process.
type peer interface {
	// runCommand waits for a command to exit. If ctx ends first, it stops the command and returns the cause.
	runCommand(ctx context.Context, command proc.Command) (commandExit, error)
	// prepareAgent resumes the session of the agent's name, or else the one with earlierID, or else starts one.
	prepareAgent(o run.Options, earlierID string) (preparedAgent, error)
}

// commandExit is how a command ended by itself.
type commandExit struct {
	code    int   // negative after a signal
	failure error // nil after a success
}

// preparedAgent holds its session until execute has returned.
type preparedAgent struct {
	sessionID       string
	disallowedTools []string // the session's and the procedure's too
	execute         func(context.Context, func(event.Event)) *event.Result
}

// processes is the peer that runs the real shell and the real claude.
type processes struct{ env run.Env }

func (processes) runCommand(ctx context.Context, command proc.Command) (commandExit, error) {
	child, err := command.Start()
	if err != nil {
		return commandExit{}, err
	}
	if command.Sandbox != nil {
		defer child.End() // no later task could reach a server in there
	}
	select {
	case <-child.Done:
		return commandExit{code: child.Status.ExitStatus(), failure: child.Err}, nil
	case <-ctx.Done():
	}
	child.Terminate()
	cause := context.Cause(ctx)
	if errors.Is(cause, errScriptTimeout) {
		child.End() // the run may go on, and what the script started must not
	}
	return commandExit{}, cause
}

func (p processes) prepareAgent(o run.Options, earlierID string) (preparedAgent, error) {
	record, err := p.sessionToResume(o.Name, earlierID)
	if err != nil {
		return preparedAgent{}, err
	}
	var prepared *run.Job
	if record == nil {
		prepared, err = run.Start(p.env, o)
	} else {
		prepared, err = run.Resume(p.env, record, o)
	}
	if err != nil {
		return preparedAgent{}, err
	}
	return preparedAgent{
		sessionID: prepared.Record.ID, disallowedTools: prepared.Request.DisallowedTools, execute: prepared.Execute,
	}, nil
}

// sessionToResume returns nil if there is none.
func (p processes) sessionToResume(name, earlierID string) (*session.Record, error) {
	if name != "" {
		return p.env.Store.Named(name, p.env.Config.Checkout)
	}
	record, err := p.env.Store.Get(earlierID)
	if fault.Is(err, fault.SessionNotFound) {
		return nil, nil
	}
	return record, err
}
