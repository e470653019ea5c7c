// Package snapshot records a git work tree's files around each prompt, and undoes
// what a turn changed. It reads the repository, and writes only under perclst's home.
package snapshot

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/text"
)

// MaxFile is the size over which a changed file is left out.
const MaxFile = 10 << 20

// maxChanged stops a snapshot of a folder that should have been ignored.
const maxChanged = 1 << 30

// State is the files at one moment.
type State struct {
	Tree string `json:"tree"`
	// What the tree says of these is not to be believed. A folder ends in a slash.
	Ignored []string `json:"ignored,omitempty"`
	Large   []string `json:"large,omitempty"`
	// Private is the modes of the changed files that not everyone may read.
	Private map[string]fs.FileMode `json:"private,omitempty"`
	// Foreign were last written while the agent was waiting, so by someone else.
	Foreign []string `json:"foreign,omitempty"`
}

// Turn is the files before and after a prompt. After is empty if the run was killed, or git was cut short.
type Turn struct {
	Root   string `json:"root"`
	Before State  `json:"before"`
	After  State  `json:"after"`
	// Shared says that another run worked in the same tree meanwhile.
	Shared bool `json:"shared,omitempty"`
}

// Pause is a time in which an agent did nothing but wait.
type Pause struct{ From, To time.Time }

func (s *Store) objectsDir() string { return filepath.Join(s.dir, "objects") }

// repo is the work tree with our object store, and an index that does not exist.
func (s *Store) repo() (git.Repo, error) {
	repo := git.Repo{Dir: s.Root}.Until(s.ctx)
	return repo.With("GIT_INDEX_FILE=" + filepath.Join(s.dir, "no-index")).WithObjects(s.objectsDir())
}

// private runs use on repo with a scratch index: a copy of the user's, or an empty one.
func (s *Store) private(copyIndex bool, use func(git.Repo) error) error {
	scratch, err := disk.TempDir(s.home)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	repo, err := s.repo()
	if repo = repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index")); err == nil && copyIndex {
		repo, err = repo.WithIndexCopy(scratch)
	}
	if err := errors.Join(err, os.MkdirAll(s.objectsDir(), disk.DirMode)); err != nil {
		return err
	}
	return use(repo)
}

// Take records the tracked and the unignored files. Only those that differ from the user's index are read.
func (s *Store) Take(pauses ...Pause) (state State, err error) {
	state.Private = map[string]fs.FileMode{}
	err = s.private(true, func(repo git.Repo) error {
		entries, err := repo.Status()
		if err != nil {
			return err
		}
		var changed []string
		var size int64
		for _, entry := range entries {
			if entry.Tree == '!' || strings.HasSuffix(entry.Path, "/") { // or a repository of its own
				state.Ignored = append(state.Ignored, entry.Path)
				continue
			}
			if entry.Tree == ' ' {
				continue
			}
			info, err := os.Lstat(filepath.Join(s.Root, entry.Path))
			if err == nil && info.Size() > MaxFile {
				state.Large = append(state.Large, entry.Path)
				continue
			}
			if changed = append(changed, entry.Path); err == nil {
				size += max(info.Size(), 32<<10) // each file costs time, however small
				if info.Mode().Perm()&0o044 != 0o044 {
					state.Private[entry.Path] = info.Mode().Perm()
				}
				if slices.ContainsFunc(pauses, func(p Pause) bool { return info.ModTime().After(p.From) && info.ModTime().Before(p.To) }) {
					state.Foreign = append(state.Foreign, entry.Path)
				}
			}
		}
		if size > maxChanged {
			return fmt.Errorf("%s are changed or untracked, which is too much; add them to .gitignore", text.Count(len(changed), "file"))
		}
		if err = add(repo, changed); err == nil {
			state.Tree, err = repo.Run("write-tree")
		}
		return err
	})
	return state, err
}

func add(repo git.Repo, paths []string) (err error) {
	if paths != nil {
		_, err = repo.Feed(strings.Join(paths, "\x00")+"\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	}
	return err
}
