package snapshot

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
)

// Store is the snapshots of a session and of the sessions rewound or forked from it.
type Store struct {
	Root      string
	home, dir string
	ctx       context.Context
}

// Until returns the same store, where git is cut short when ctx ends. Putting files back is not, once it has begun.
func (s *Store) Until(ctx context.Context) *Store {
	limited := *s
	limited.ctx = ctx
	return &limited
}

// Open returns the store for the work tree that holds dir, or nil if there is none.
func Open(home, family, dir string) *Store {
	root, inGit := config.GitRoot(disk.Real(dir))
	if !inGit {
		return nil
	}
	return &Store{root, home, filepath.Join(home, "snapshots", family), context.Background()}
}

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
		s := &Store{home: home, dir: filepath.Join(home, "snapshots", family.Name()), ctx: context.Background()}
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
