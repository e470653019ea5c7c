package config

import (
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/disk"
)

// Home returns the folder that holds all that perclst stores.
func Home() (string, error) {
	if home := os.Getenv("PERCLST_HOME"); home != "" {
		return filepath.Abs(expand(home, "."))
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", cli.Errorf(cli.InvalidConfig, "neither PERCLST_HOME nor HOME is set")
	}
	return filepath.Join(user, ".perclst"), nil
}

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

// expand resolves a leading ~ and a path relative to base.
func expand(path, base string) string {
	if user, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		return filepath.Join(user, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}
