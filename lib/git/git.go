// Package git runs git's plumbing without touching the user's index.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// Repo is a work tree, seen through Env.
type Repo struct {
	Dir string
	Env []string

	ctx context.Context // nil if nothing cuts git short
}

// With returns the same work tree with more environment.
func (r Repo) With(env ...string) Repo {
	r.Env = slices.Concat(r.Env, env)
	return r
}

// neutral keeps the user's hooks and helpers out of our calls.
var neutral = []string{
	"-c", "core.hooksPath=" + os.DevNull,
	"-c", "core.fsmonitor=", // before git 2.36, "false" names a program
	"-c", "core.splitIndex=false",
	"-c", "core.quotePath=false",
	"-c", "core.safecrlf=false",
	"-c", "core.ignoreStat=false",
	"-c", "gc.auto=0",
	"-c", "maintenance.auto=false",
	"--literal-pathspecs",
}

// Command prepares a git command. Ctrl-C does not reach it, so that only Until decides what may be cut short.
func (r Repo) Command(args ...string) *exec.Cmd {
	if !r.IsExposed() {
		return r.command(nil, args)
	}
	options, env, err := r.disarmed(args)
	cmd := r.With(env...).command(options, args)
	if err != nil {
		cmd.Err = err // it does not start
	}
	return cmd
}

func (r Repo) command(options, args []string) *exec.Cmd {
	cmd := exec.Command("git", slices.Concat(neutral, options, args)...)
	cmd.Dir = r.Dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	inherited := without(CleanEnv(os.Environ()), flagOverrides)
	cmd.Env = slices.Concat(inherited, []string{"GIT_OPTIONAL_LOCKS=0"}, r.Env)
	return cmd
}

// Feed runs git with input, and returns its output without the last newline, also if it fails.
func (r Repo) Feed(input string, args ...string) (string, error) {
	cmd := r.Command(args...)
	var output, complaint bytes.Buffer
	cmd.Stdout = &output
	cmd.Stderr = &complaint
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	cut, err := r.run(cmd)
	if cut {
		return "", err
	}
	if err != nil {
		err = failure(args[0], complaint.String(), err)
	}
	return strings.TrimSuffix(output.String(), "\n"), err
}

// failure says why a git command did not succeed.
func failure(command, complaint string, err error) error {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return fmt.Errorf("git %s: %s (%w)", command, text.Head(strings.TrimSpace(complaint), 8000), exit)
	}
	if errors.Is(err, exec.ErrNotFound) {
		return fault.Errorf(fault.CommandMissing, "git is not installed")
	}
	return err
}

// Run is Feed with no input.
func (r Repo) Run(args ...string) (string, error) { return r.Feed("", args...) }

// Entry is a line of git status.
type Entry struct {
	Index, Tree byte // ? for untracked and ! for ignored
	Path        string
}

// Status lists what differs from HEAD, each untracked file, and each ignored file or folder.
func (r Repo) Status() ([]Entry, error) {
	output, err := r.Run("status", "--porcelain", "-z",
		"--untracked-files=all", "--ignored=matching", "--no-renames", "--ignore-submodules=all")
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for _, line := range Fields(output) {
		entries = append(entries, Entry{line[0], line[1], line[3:]})
	}
	return entries, nil
}

// Fields splits the output of a command that was given -z.
func Fields(output string) []string {
	return strings.FieldsFunc(output, func(r rune) bool { return r == 0 })
}

// Path returns where one of git's own files is, such as "index" or "objects".
func (r Repo) Path(name string) (string, error) {
	if path := filepath.Join(r.Dir, ".git", name); disk.Exists(path) { // the usual case, without a process
		return path, nil
	}
	return Repo{Dir: r.Dir, ctx: r.ctx}.Run("rev-parse", "--path-format=absolute", "--git-path", name)
}

// WithIndexCopy returns the work tree with a copy of its index in dir. The
// copy knows which files are unchanged, so only the others are ever read.
func (r Repo) WithIndexCopy(dir string) (Repo, error) {
	original, err := r.Path("index")
	if err != nil {
		return r, err
	}
	private := filepath.Join(dir, "index")
	info, err := os.Stat(original)
	if errors.Is(err, fs.ErrNotExist) { // nothing has been added yet
		return r.With("GIT_INDEX_FILE=" + private), nil
	}
	if err != nil {
		return r, err
	}
	index, err := os.ReadFile(original)
	if err != nil {
		return r, err
	}
	if err := os.WriteFile(private, index, disk.FileMode); err != nil {
		return r, err
	}
	// Git goes by the index's own time to spot a file that changed in the moment it was added.
	if err := os.Chtimes(private, info.ModTime(), info.ModTime()); err != nil {
		return r, err
	}
	return r.With("GIT_INDEX_FILE=" + private), nil
}

// WithObjects returns the work tree with new objects going to dir. The repository's own are only read.
func (r Repo) WithObjects(dir string) (Repo, error) {
	shared, err := r.Path("objects")
	return r.With("GIT_OBJECT_DIRECTORY=" + dir).Borrowing(shared), err
}

// Borrowing returns the same repository, which also reads the objects in dirs.
func (r Repo) Borrowing(dirs ...string) Repo {
	var quoted []string
	for _, dir := range dirs {
		quoted = append(quoted, `"`+strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(dir)+`"`)
	}
	return r.With("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, ":"))
}

// PlainDiff makes a diff the same whatever the user's config says, and run no program that it names.
var PlainDiff = []string{
	"--no-color", "--no-ext-diff", "--no-textconv", "--no-relative", "--src-prefix=a/", "--dst-prefix=b/",
	"--submodule=short", "--ignore-submodules=dirty", // to look into a submodule is to run git under its config
}
