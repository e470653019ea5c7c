package engine

import (
	"os"
	"slices"
	"strings"

	"perclst/lib/git"
	"perclst/lib/pipeline/spec"
)

// hideHookVariables takes from this process what a git hook exported, if the pipeline has worktrees: there it
// would point git at the user's checkout. It returns what it took, for the scripts that do run in the checkout.
func hideHookVariables(p *spec.Pipeline) (hidden []string, err error) {
	if !usesWorktrees(p) || !startedByGit() {
		return nil, nil
	}
	clean := git.CleanEnv(os.Environ())
	for _, entry := range os.Environ() {
		if slices.Contains(clean, entry) {
			continue
		}
		name, _, _ := strings.Cut(entry, "=")
		if err := os.Unsetenv(name); err != nil {
			return nil, err
		}
		hidden = append(hidden, entry)
	}
	return hidden, nil
}

// startedByGit tells a hook from a user who set only an author or some config, and means it for the tasks.
func startedByGit() bool {
	signs := []string{"GIT_PREFIX", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"}
	return slices.ContainsFunc(signs, func(name string) bool {
		_, set := os.LookupEnv(name)
		return set
	})
}

func usesWorktrees(p *spec.Pipeline) bool {
	for group := range spec.All[*spec.Parallel](p.Tasks...) {
		if group.Worktree {
			return true
		}
	}
	return false
}
