package run

import (
	"context"

	"perclst/lib/sandbox"
)

// OpenSandbox readies the sandbox of a script in dir, which has the config's grants too.
func (env Env) OpenSandbox(ctx context.Context, dir string, grants sandbox.Grants) (*sandbox.Policy, error) {
	policy, err := sandbox.New(env.Store.Home, dir, env.Config.Sandbox.With(grants))
	if err != nil {
		return nil, err
	}
	policy.Hide(env.Config.SessionsDir, env.Config.LogsDir)
	return policy, policy.Prepare(ctx)
}
