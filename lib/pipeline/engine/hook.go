package engine

import (
	"perclst/lib/git"
	"perclst/lib/pipeline/spec"
)

// hideHookVariables takes from this process what a git hook exported, if the pipeline has worktrees: there it
// would point git at the user's checkout. It returns what it took, for the scripts that do run in the checkout.
func hideHookVariables(p *spec.Pipeline) (hidden []string, err error) {
	if !usesWorktrees(p) {
		return nil, nil
	}
	return git.HideHookVariables()
}

func usesWorktrees(p *spec.Pipeline) bool {
	for group := range spec.All[*spec.Parallel](p.Tasks...) {
		if group.Worktree {
			return true
		}
	}
	return false
}
