package engine

import (
	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/text"
)

// admitAgents settles trust and finds claude before any task runs, rather than after an hour of scripts.
func admitAgents(p *spec.Pipeline, env run.Env, o Options) error {
	var agents []*spec.Agent
	for agent := range spec.All[*spec.Agent](p.Tasks...) {
		if !agent.Done {
			agents = append(agents, agent)
		}
	}
	if len(agents) == 0 {
		return nil
	}
	dirs, err := dirsToAdmit(agents, env)
	if err != nil {
		return err
	}
	var options run.Options
	options.NoProjectSettings = o.NoProjectSettings
	for _, dir := range dirs {
		if err := env.Admit(dir, options); err != nil {
			return err
		}
	}
	_, err = claude.Find(env.Config.ClaudeCommand)
	return err
}

// dirsToAdmit returns the run's folder and, unless the project is trusted, those of the sessions that agents resume.
func dirsToAdmit(agents []*spec.Agent, env run.Env) ([]string, error) {
	dirs := []string{env.Dir}
	if env.Config.Trusted {
		return dirs, nil
	}
	names := map[string]bool{}
	for _, agent := range agents {
		names[agent.Name] = true
	}
	resumed, err := env.Store.Select(func(r *session.Record) bool {
		return r.Name != "" && names[r.Name] && disk.SamePath(r.Workspace, env.Config.Checkout)
	})
	if err != nil {
		return nil, err
	}
	for _, record := range resumed {
		dirs = append(dirs, record.WorkingDir)
	}
	return text.Union(dirs), nil
}
