package workspace

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"perclst/lib/disk"
	"perclst/lib/git"
)

const includeFile = ".worktreeinclude"

// copyIncluded gives the worktree the ignored files that source says to include, and those that claude needs.
func (w *Worktree) copyIncluded(ctx context.Context, source string) error {
	included, err := includedFiles(git.Repo{Dir: source}.Until(ctx))
	if err != nil {
		return err
	}
	home, holdsHome := disk.Within(source, string(w.home.Real()))
	for _, name := range included {
		if disk.Exists(filepath.Join(w.Dir, name)) || holdsHome && strings.HasPrefix(name, home+"/") {
			continue
		}
		if err := copyFile(filepath.Join(source, name), filepath.Join(w.Dir, name)); err != nil {
			return err
		}
	}
	return w.copyClaudeFiles(git.Repo{Dir: source}.Until(ctx))
}

// copyFile keeps the file's time, by which a task's change to it is told. One that has gone is left out.
func copyFile(from, to string) error {
	file, err := os.OpenFile(from, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if isMissing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), fs.ModePerm); err != nil {
		return err
	}
	if err := createFile(to, info.Mode(), file); err != nil {
		return err
	}
	return os.Chtimes(to, time.Time{}, info.ModTime())
}

func createFile(path string, mode fs.FileMode, from io.Reader) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, disk.FileMode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, from)
	return errors.Join(err, file.Chmod(mode), file.Close())
}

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
		info, err := os.Lstat(filepath.Join(repo.Dir, name))
		if err == nil && info.Mode().IsRegular() {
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
