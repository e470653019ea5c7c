package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// A folder is exposed once a confined process could write in it. Git must then run no program for us there, or
// that process would have a way out: it can choose a filter in .gitattributes, rewrite the script that the filter
// runs, or make a repository with a config of its own.

// Expose notes for good that a confined process may write in dir, and so reach the other work trees of its project.
func Expose(home home.Dir, dir string) error {
	dir = disk.Real(dir)
	for _, folder := range []string{dir, MainCheckout(dir)} {
		if mark := markOf(home, folder); !disk.Exists(mark) {
			if err := disk.WriteFile(mark, []byte(folder+"\n")); err != nil {
				return err
			}
		}
	}
	return nil
}

func markOf(home home.Dir, folder string) string {
	return filepath.Join(home.Exposed(), fmt.Sprintf("%.12x", sha256.Sum256([]byte(folder))))
}

// InExposedFolder reports whether dir, or a folder above it, is exposed.
func InExposedFolder(dir string) bool {
	home, err := home.Find()
	if err != nil || !disk.Exists(home.Exposed()) { // without a home, nothing has been confined
		return false
	}
	for dir = disk.Real(dir); !disk.Exists(markOf(home, dir)); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return false
		}
	}
	return true
}

// IsExposed reports whether a confined process may have written the work tree's files or its config.
func (r Repo) IsExposed() bool {
	dir, err := filepath.Abs(r.Dir)
	return err != nil || InExposedFolder(dir) || InExposedFolder(MainCheckout(Checkout(disk.Real(dir))))
}

// driverless are the commands that look at no file's content, whatever their options.
var driverless = []string{"rev-parse", "for-each-ref", "check-ignore", "update-ref", "commit-tree", "rev-list"}

// disarmed returns the options and environment with which a git command runs no program that a config names.
func (r Repo) disarmed(args []string) (options, env []string, err error) {
	// A folder that looks like a bare repository would bring its own config.
	options = []string{"-c", "safe.bareRepository=explicit"}
	// A missing object would be fetched with a program that the config names.
	env = []string{"GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=none"}
	repository := filepath.Join(Checkout(r.Dir), ".git")
	namesItsOwn := slices.ContainsFunc(r.Env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_DIR=") })
	if info, err := os.Stat(repository); err == nil && info.IsDir() && !namesItsOwn {
		env = append(env, "GIT_COMMON_DIR="+repository) // a file in .git could name another, with another config
	}
	if args[0] == "--no-literal-pathspecs" {
		args = args[1:]
	}
	if slices.Contains(driverless, args[0]) {
		return options, env, nil
	}
	listing, err := r.With(env...).command(options, []string{"config", "--list", "--name-only", "-z"}).Output()
	if exit, failed := errors.AsType[*exec.ExitError](err); failed {
		return nil, nil, failure("config", string(exit.Stderr), exit)
	}
	if err != nil {
		return nil, nil, err
	}
	// Files that are written without their filter would be wrong, so that fails.
	writesFiles := slices.Contains(args, "--filters") || slices.Contains(args, "--hard")
	env = append(env, "PERCLST_NO_FILTER=", "PERCLST_TEXT_MERGE="+textMerge,
		fmt.Sprintf("PERCLST_NEEDS_FILTER=%t", writesFiles))
	for _, key := range Fields(string(listing)) {
		options = append(options, overridesOf(key)...)
	}
	return options, env, nil
}

// textMerge is git's own merge, as a driver. An empty driver would be run, and fail.
const textMerge = "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B"

// overridesOf returns the options that take the program from a config key. Unlike -c, they allow any name.
func overridesOf(key string) []string {
	section, _, _ := strings.Cut(key, ".")
	end := strings.LastIndexByte(key, '.')
	switch section + key[max(end, 0):] {
	case "filter.clean", "filter.smudge", "filter.process":
		return []string{
			"--config-env=" + key + "=PERCLST_NO_FILTER",
			"--config-env=" + key[:end] + ".required=PERCLST_NEEDS_FILTER",
		}
	case "merge.driver":
		return []string{"--config-env=" + key + "=PERCLST_TEXT_MERGE"}
	}
	return nil
}
