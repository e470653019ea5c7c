package git

import (
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/text"
)

// These look-ups read git's files and start no process, because every command needs them.

// Checkout returns the root of the git work tree that holds dir, else dir.
func Checkout(dir string) string {
	if root, ok := Root(dir); ok {
		return root
	}
	return dir
}

// Root returns the root of the git work tree that holds dir, if there is one.
func Root(dir string) (string, bool) {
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

// Dirs returns the folder with the HEAD and index of the work tree at root, and the one with its objects and branches.
// Both are "" if root has no repository, or only claims to be a linked worktree or a submodule.
func Dirs(root string) (own, common string) {
	dotGit := filepath.Join(root, ".git")
	if info, err := os.Lstat(dotGit); err == nil && info.IsDir() {
		return dotGit, dotGit
	}
	own = pathIn(dotGit, "gitdir:")
	if own == "" {
		return "", ""
	}
	if MainCheckout(root) != root {
		return own, filepath.Dir(filepath.Dir(own))
	}
	above, isInside := Root(filepath.Dir(root))
	if _, within := disk.Within(filepath.Join(above, ".git", "modules"), own); isInside && within {
		return own, own
	}
	return "", ""
}
