package content

import (
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/home"
)

// Store holds the content of one repository's files, for all its work trees. It is a bare repository of loose
// objects under perclst's home. It borrows what the user's repository has, until Keep copies that.
type Store struct {
	home   home.Dir
	dir    string
	origin string // the user's .git folder, which may be gone
	format string // sha1 or sha256, as the user's
	inUse  *os.File
}

// nameFor turns a path into a file name.
func nameFor(path string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(path))) }

// Open returns the store of the repository that the work tree at root belongs to.
func Open(home home.Dir, root string) (*Store, error) {
	origin, err := originOf(root)
	if err != nil {
		return nil, err
	}
	return OpenOrigin(home, origin)
}

// originOf returns the .git folder that all the work trees of root's repository share.
func originOf(root string) (string, error) {
	origin := filepath.Join(root, ".git")
	if info, err := os.Stat(origin); err == nil && info.IsDir() {
		return disk.Real(origin), nil
	}
	origin, err := git.Repo{Dir: root}.Run("rev-parse", "--path-format=absolute", "--git-common-dir")
	if err != nil {
		return "", err
	}
	return disk.Real(origin), nil
}

// OpenOrigin returns the store that Origin named, also after the repository is gone.
func OpenOrigin(home home.Dir, origin string) (*Store, error) {
	s := &Store{home: home, dir: filepath.Join(home.Content(), nameFor(origin)), origin: origin}
	var err error
	s.inUse, err = disk.Open(lockPath(home, s.dir), os.O_RDWR)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(s.inUse.Fd()), syscall.LOCK_SH); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	if err := s.create(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// lockPath is held shared by all who use a store.
func lockPath(home home.Dir, dir string) string {
	return home.Lock("content-" + filepath.Base(dir))
}

var usesSHA256 = regexp.MustCompile(`(?im)^\s*objectformat\s*=\s*sha256`)

func formatOf(config []byte) string {
	if usesSHA256.Match(config) {
		return "sha256"
	}
	return "sha1"
}

// create makes the bare repository, unless it is there.
func (s *Store) create() error {
	if config, err := os.ReadFile(filepath.Join(s.dir, "config")); err == nil && len(config) > 0 {
		s.format = formatOf(config)
		return nil
	}
	theirs, _ := os.ReadFile(filepath.Join(s.origin, "config")) // git works without one too
	s.format = formatOf(theirs)
	for _, folder := range []string{"objects", "refs"} {
		if err := os.MkdirAll(filepath.Join(s.dir, folder), disk.DirMode); err != nil {
			return err
		}
	}
	if err := writeFile(filepath.Join(s.dir, "HEAD"), []byte("ref: refs/heads/none\n")); err != nil {
		return err
	}
	config := "[core]\nrepositoryformatversion = 1\nbare = true\nignoreCase = false\nprecomposeUnicode = false\n" +
		"protectNTFS = false\n[extensions]\nobjectformat = " + s.format + "\n"
	return writeFile(filepath.Join(s.dir, "config"), []byte(config))
}

func writeFile(path string, data []byte) error {
	return disk.Create(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// Close lets gc remove what nothing holds.
func (s *Store) Close() error { return s.inUse.Close() }

// Origin names the store for OpenOrigin.
func (s *Store) Origin() string { return s.origin }

// ObjectsDir is the store's folder of git objects.
func (s *Store) ObjectsDir() string { return filepath.Join(s.dir, "objects") }

// Repo is the store as a bare repository, which also reads the user's objects.
func (s *Store) Repo(ctx context.Context) git.Repo {
	repo := git.Repo{Dir: s.dir}.Until(ctx).With("GIT_DIR=" + s.dir)
	if theirs := filepath.Join(s.origin, "objects"); disk.Exists(theirs) {
		return repo.Borrowing(theirs)
	}
	return repo
}

func (s *Store) newHash() hash.Hash {
	if s.format == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}
