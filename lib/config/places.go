package config

import (
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/text"
)

// WorkingDir returns the current directory as claude sees it, with links resolved.
func WorkingDir() (string, error) {
	dir, err := os.Getwd()
	return disk.Real(dir), err
}

// Project returns the root of the git work tree that holds dir, else dir.
func Project(dir string) string {
	if root, ok := GitRoot(dir); ok {
		return root
	}
	return dir
}

// GitRoot returns the root of the git work tree that holds dir, if there is one.
func GitRoot(dir string) (string, bool) {
	for ; !disk.Exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
	return dir, true
}

// MainCheckout returns the root of the checkout that a linked worktree belongs to, and any other root as it is.
// The repository must name the worktree in turn, or any folder could claim to be part of a trusted project.
func MainCheckout(root string) string {
	private := pathIn(filepath.Join(root, ".git"), "gitdir:")
	if private == "" || pathIn(filepath.Join(private, "gitdir"), "") != filepath.Join(root, ".git") {
		return root
	}
	worktrees := filepath.Dir(private)
	if filepath.Base(worktrees) != "worktrees" {
		return root
	}
	repository := filepath.Dir(worktrees)
	if filepath.Base(repository) == ".git" {
		return filepath.Dir(repository)
	}
	if pathIn(filepath.Join(private, "commondir"), "") == repository { // a bare one
		return repository
	}
	return root
}

// pathIn returns the path that one of git's small files holds after prefix, or "".
func pathIn(file, prefix string) string {
	if info, err := os.Stat(file); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, err := text.ReadFile(file, 8<<10)
	if err != nil || !strings.HasPrefix(content, prefix) {
		return ""
	}
	path := strings.TrimSpace(content[len(prefix):])
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return disk.Real(path)
}
