package git

import (
	"os"
	"slices"
	"strings"
)

// hookVariables tie git to the repository and the commit that a hook runs for, whatever the directory.
// The first group is the list of git rev-parse --local-env-vars, but for GIT_CONFIG_COUNT. Git never sets that one:
// a user does, as for safe.directory in a container.
var hookVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_GRAFT_FILE", "GIT_SHALLOW_FILE",
	"GIT_CONFIG", "GIT_CONFIG_PARAMETERS",
	"GIT_NO_REPLACE_OBJECTS", "GIT_REPLACE_REF_BASE", "GIT_INTERNAL_SUPER_PREFIX",

	"GIT_QUARANTINE_PATH", "GIT_NAMESPACE", "GIT_REFLOG_ACTION",
	"GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE",
	"GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL", "GIT_COMMITTER_DATE",
}

// flagOverrides change what the arguments of a call mean.
var flagOverrides = []string{
	"GIT_DIFF_OPTS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_ATTR_SOURCE",
}

// CleanEnv returns env without the variables that git gives to a hook.
func CleanEnv(env []string) []string { return without(env, hookVariables) }

// HideHookVariables takes from this process what a git hook exported, and returns it. In a worktree, it would point
// an agent's git at the user's checkout.
func HideHookVariables() (hidden []string, err error) {
	if !startedByGit() {
		return nil, nil
	}
	clean := CleanEnv(os.Environ())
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

func without(env, names []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}
