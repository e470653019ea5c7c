// Package snapshot records a git work tree's files around each prompt, and undoes
// what a turn changed. It reads the repository, and writes only under perclst's home.
package snapshot

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/text"
)

// MaxFile is the size over which a changed file is left out.
const MaxFile = 10 << 20

// maxChanged stops a snapshot of a folder that should have been ignored.
const maxChanged = 1 << 30

// Store is the snapshots of a session and of the sessions rewound or forked from it.
type Store struct {
	Root      string
	home, dir string
}

// Open returns the store for the work tree that holds dir, or nil if there is none.
func Open(home, family, dir string) *Store {
	root, inGit := config.GitRoot(disk.Real(dir))
	if !inGit {
		return nil
	}
	return &Store{root, home, filepath.Join(home, "snapshots", family)}
}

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

// Turn is the files before and after a prompt. After is empty if the run was killed.
type Turn struct {
	Root   string `json:"root"`
	Before State  `json:"before"`
	After  State  `json:"after"`
	// Shared says that another run worked in the same tree meanwhile.
	Shared bool `json:"shared,omitempty"`
}

// Pause is a time in which an agent did nothing but wait.
type Pause struct{ From, To time.Time }

// Enter announces a run in the work tree. leave ends it, and reports whether any other overlapped it.
func (s *Store) Enter() (leave func() bool, err error) {
	// The runs hold this file shared, and each adds a byte to it.
	file, err := disk.Open(filepath.Join(s.home, "locks", fmt.Sprintf("tree-%.12x", sha256.Sum256([]byte(s.Root)))), os.O_RDWR|os.O_APPEND)
	if err != nil {
		return nil, err
	}
	alone := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
	_, err = file.Write([]byte{0})
	mine, _ := file.Seek(0, io.SeekCurrent)
	return func() bool {
		defer file.Close()
		last, _ := file.Seek(0, io.SeekEnd)
		return !alone || last != mine
	}, errors.Join(err, syscall.Flock(int(file.Fd()), syscall.LOCK_SH))
}

// private runs use on the work tree with our object store, and a scratch index: a copy of the user's, or an empty one.
func (s *Store) private(copyIndex bool, use func(git.Repo) error) error {
	scratch, err := disk.TempDir(s.home)
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	objects := filepath.Join(s.dir, "objects")
	repo, err := git.Repo{Dir: s.Root}.WithObjects(objects)
	if repo = repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "index")); err == nil && copyIndex {
		repo, err = repo.WithIndexCopy(scratch)
	}
	if err := errors.Join(err, os.MkdirAll(objects, disk.DirMode)); err != nil {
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
		state.Tree, err = addAndWrite(repo, changed)
		return err
	})
	return state, err
}

func addAndWrite(repo git.Repo, paths []string) (tree string, err error) {
	if paths != nil {
		if _, err := repo.Feed(strings.Join(paths, "\x00")+"\x00", "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return repo.Run("write-tree")
}

func (s *Store) turnPath(id string) string { return filepath.Join(s.dir, filepath.Base(id)+".json") }

// Save stores a turn under its prompt's uuid, which forks and rewinds keep.
func (s *Store) Save(id string, turn Turn) error {
	turn.Root = s.Root
	return disk.Create(s.turnPath(id), func(w io.Writer) error { return cli.WriteJSON(w, turn) })
}

// Load reports false if there is no such turn.
func (s *Store) Load(id string) (turn Turn, found bool) {
	encoded, err := os.ReadFile(s.turnPath(id))
	return turn, err == nil && json.Unmarshal(encoded, &turn) == nil && turn.Before.Tree != ""
}

// Find returns the saved state that Apply named.
func Find(home, id string) (*Store, Turn, error) {
	families, _ := os.ReadDir(filepath.Join(home, "snapshots")) // absent until the first
	for _, family := range families {
		s := &Store{home: home, dir: filepath.Join(home, "snapshots", family.Name())}
		if turn, found := s.Load(id); found {
			s.Root = turn.Root
			return s, turn, nil
		}
	}
	return nil, Turn{}, cli.Errorf(cli.NotFound, "no saved files %q", id)
}

// Collect removes the snapshots of families that have no session left, or none taken for age.
func Collect(home string, living, running []string, age time.Duration) (int64, error) {
	families, _ := os.ReadDir(filepath.Join(home, "snapshots")) // absent until the first
	slices.Sort(living)
	var unwanted []string
	for _, family := range families {
		_, alive := slices.BinarySearch(living, family.Name())
		if info, err := family.Info(); err == nil && !slices.Contains(running, family.Name()) && (!alive || time.Since(info.ModTime()) >= age) {
			unwanted = append(unwanted, filepath.Join(home, "snapshots", family.Name()))
		}
	}
	return disk.Remove(unwanted...)
}
