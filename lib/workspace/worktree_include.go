package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/git"
)

const includeFile = ".worktreeinclude"

// includedFiles lists the ignored files that .worktreeinclude names, by Claude Code's rules: links are left out,
// and an ignored folder is searched only if a pattern leads into it, so that ".env" finds none in node_modules.
func includedFiles(repo git.Repo) ([]string, error) {
	patterns, err := os.ReadFile(filepath.Join(repo.Dir, includeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := repo.Status()
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimPrefix(string(patterns), "\ufeff"), "\n")
	searched := map[string]bool{}
	for _, entry := range entries {
		folder, isFolder := strings.CutSuffix(entry.Path, "/")
		leadsIn := func(pattern string) bool { return leadsInto(strings.TrimSpace(pattern), folder) }
		if entry.Tree == '!' && (!isFolder || slices.ContainsFunc(lines, leadsIn)) {
			searched[folder] = true
		}
	}
	named, err := repo.Run("ls-files", "--others", "--ignored", "-z", "--exclude-from="+includeFile)
	if err != nil {
		return nil, err
	}
	var files []string
	for _, name := range git.Fields(named) {
		if !isAtOrUnder(name, searched) {
			continue
		}
		if info, err := os.Lstat(filepath.Join(repo.Dir, name)); err == nil && info.Mode().IsRegular() {
			files = append(files, name)
		}
	}
	return files, nil
}

func isAtOrUnder(name string, paths map[string]bool) bool {
	return paths[name] || slices.ContainsFunc(parents(name), func(folder string) bool { return paths[folder] })
}

// leadsInto reports whether a pattern names folder, or something by way of it.
func leadsInto(pattern, folder string) bool {
	if pattern == "" || pattern[0] == '#' || pattern[0] == '!' {
		return false
	}
	matches := func(glob, name string) bool {
		matched, _ := path.Match(glob, name) // git also takes a bad pattern to match nothing
		return matched
	}
	pattern, anywhere := strings.CutPrefix(strings.TrimSuffix(pattern, "/"), "**/")
	globs := strings.Split(strings.TrimPrefix(pattern, "/"), "/")
	names := strings.Split(folder, "/")
	if anywhere || !strings.Contains(pattern, "/") {
		return slices.ContainsFunc(names, func(name string) bool { return matches(globs[0], name) })
	}
	for i := range min(len(globs), len(names)) {
		if globs[i] == "**" {
			break
		}
		if !matches(globs[i], names[i]) {
			return false
		}
	}
	return true
}
