package run

import (
	"context"
	"fmt"

	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/session"
)

// Env is what a run works in.
type Env struct {
	Dir    string
	Config *config.Config // of Dir's project
	Store  *session.Store
	Log    *fault.Log
	// Ask, if set, can ask the user whether to trust a project.
	Ask func(context.Context, event.Question, *fault.Log) (event.Decision, error)
}

// OpenEnv loads the config of the current directory, and opens the store that it names.
func OpenEnv(log *fault.Log) (Env, error) {
	dir, err := config.WorkingDir()
	if err != nil {
		return Env{}, fmt.Errorf("the current directory is gone: %w", err)
	}
	c, err := config.Load(dir, log)
	if err != nil {
		return Env{}, err
	}
	return Env{Dir: dir, Config: c, Store: session.Open(c, log), Log: log}, nil
}
