package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/git"
)

// private is the repository in which an agent commits from a shielded worktree. It borrows the objects of the
// user's repository, and has a copy of its refs. The agent can write all of it, so no git is run in it from
// outside, and no link in it is followed out of the sandbox's folder.
type private struct {
	folder   *os.Root
	worktree git.Repo
}

func openPrivate(own string, worktree git.Repo) (private, error) {
	folder, err := os.OpenRoot(own)
	return private{folder, worktree}, err
}

func (p private) close() { p.folder.Close() }

// read returns a file of the repository, or "" if it is missing or no plain file.
func (p private) read(name string) string {
	file, err := p.folder.OpenFile(filepath.Join(privateGit, name), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	const limit = 256 << 20
	content, _ := io.ReadAll(io.LimitReader(file, limit)) // a part names no commit
	return strings.TrimSpace(string(content))
}

// write replaces a file in one step, since another command may be using the repository.
func (p private) write(name, content string) error {
	const staged = "staged"
	path := filepath.Join(privateGit, name)
	if err := p.folder.MkdirAll(filepath.Dir(path), disk.DirMode); err != nil {
		return err
	}
	if err := p.folder.WriteFile(staged, []byte(content), disk.FileMode); err != nil {
		return err
	}
	return p.folder.Rename(staged, path)
}

// copyFrom copies a file if there is one. It keeps the time, by which git tells whether an index is up to date.
func (p private) copyFrom(dir, name string) error {
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := p.write(name, string(content)); err != nil {
		return err
	}
	return p.folder.Chtimes(filepath.Join(privateGit, name), info.ModTime(), info.ModTime())
}

// lastShared returns the commit that both repositories last had checked out, or "" before the first run.
func (p private) lastShared() string {
	commit, _ := p.folder.ReadFile(sharedCommit) // then the private one is set up anew
	return string(commit)
}

func (p private) setShared(commit string) error {
	return disk.WriteFile(filepath.Join(p.folder.Name(), sharedCommit), []byte(commit))
}

// update shows the agent the user's refs as they are now. Its own HEAD and index stay, unless the worktree's moved.
func (p private) update(shared repository) error {
	head, branch, err := checkedOut(p.worktree)
	if err != nil {
		return err
	}
	listing, err := p.worktree.Run("for-each-ref", "--format=%(objectname) %(refname)")
	if err != nil {
		return err
	}
	refs := parseRefs(p.read("packed-refs"))
	maps.Copy(refs, parseRefs(listing))
	delete(refs, "refs/stash") // it is the user's, and is nothing without its log
	var packed strings.Builder
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		packed.WriteString(refs[name] + " " + name + "\n")
	}
	if err := p.write("packed-refs", packed.String()); err != nil {
		return err
	}
	for _, name := range []string{"shallow", "info/exclude", "info/attributes"} {
		if err := p.copyFrom(shared.common, name); err != nil {
			return err
		}
	}
	if head == p.lastShared() && p.head() == head {
		return nil
	}
	return p.checkOut(shared, head, branch)
}

const privateConfig = `[core]
	repositoryFormatVersion = 1
	hooksPath = %s
[extensions]
	objectFormat = %s
[include]
	path = %s
[core]
	bare = false
	logAllRefUpdates = true
[gc]
	auto = 0
`

func (p private) checkOut(shared repository, head, branch string) error {
	format := "sha1"
	if len(head) > 40 {
		format = "sha256"
	}
	files := map[string]string{
		"config": fmt.Sprintf(privateConfig, configValue(filepath.Join(shared.common, "hooks")), format,
			configValue(filepath.Join(shared.common, "config"))),
		"objects/info/alternates": filepath.Join(shared.common, "objects") + "\n",
		"HEAD":                    head + "\n",
	}
	if branch != "" {
		files["HEAD"] = "ref: " + branchPrefix + branch + "\n"
		files[branchPrefix+branch] = head + "\n"
	}
	if err := p.folder.MkdirAll(filepath.Join(privateGit, "refs"), disk.DirMode); err != nil {
		return err
	}
	for name, content := range files {
		if err := p.write(name, content); err != nil {
			return err
		}
	}
	if err := p.copyFrom(shared.own, "index"); err != nil {
		return err
	}
	return p.setShared(head)
}

const branchPrefix = "refs/heads/"

var objectID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// head returns the commit that the agent has checked out, or "".
func (p private) head() string {
	commit := p.read("HEAD")
	if name, isBranch := strings.CutPrefix(commit, "ref: "); isBranch {
		commit = p.branches()[name]
	}
	if !objectID.MatchString(commit) {
		return ""
	}
	return commit
}

// branches returns the commit of each branch, by the name of its ref.
func (p private) branches() map[string]string {
	refs := parseRefs(p.read("packed-refs"))
	maps.DeleteFunc(refs, func(name, _ string) bool { return !strings.HasPrefix(name, branchPrefix) })
	// The function returns no error, and a folder that cannot be read holds no branch for git either.
	_ = fs.WalkDir(p.folder.FS(), privateGit+"/refs", func(path string, _ fs.DirEntry, _ error) error {
		name := strings.TrimPrefix(path, privateGit+"/")
		if commit := p.read(name); strings.HasPrefix(name, branchPrefix) && objectID.MatchString(commit) {
			refs[name] = commit
		}
		return nil
	})
	return refs
}

// stashes returns the commit of each stash. One may hold the only copy of some work.
func (p private) stashes() []string {
	var commits []string
	for line := range strings.Lines(p.read("logs/refs/stash")) {
		if fields := strings.Fields(line); len(fields) > 1 && objectID.MatchString(fields[1]) {
			commits = append(commits, fields[1])
		}
	}
	return commits
}

// parseRefs reads lines of an object and a name, and skips all others.
func parseRefs(listing string) map[string]string {
	refs := map[string]string{}
	for line := range strings.SplitSeq(listing, "\n") {
		object, name, _ := strings.Cut(line, " ")
		if objectID.MatchString(object) && strings.HasPrefix(name, "refs/") {
			refs[name] = object
		}
	}
	return refs
}

// configValue quotes a value for a config file of git's.
func configValue(value string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + `"`
}
