package snapshot

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"perclst/lib/cli"
	"perclst/lib/git"
	"perclst/lib/text"
)

// Undo is a checked plan to put files back. Making it writes nothing in the work tree.
type Undo struct {
	Files []Change
	Large []string

	store *Store
	now   map[string]version
	modes map[string]fs.FileMode
}

// PlanUndo compares what the turns left with what is there now.
func (s *Store) PlanUndo(turns []Turn) (*Undo, error) {
	u := &Undo{store: s, now: map[string]version{}, modes: map[string]fs.FileMode{}}
	var err error
	if u.Files, u.Large, err = s.Changes(turns); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	var existing []string
	for _, c := range u.Files {
		if info, err := root.Lstat(c.Path); err == nil && !info.IsDir() && blocker(root, c.Path) == "" {
			existing, u.modes[c.Path] = append(existing, c.Path), info.Mode()
		}
	}
	var checking errgroup.Group
	checking.Go(func() error { return s.checkObjects(u.Files) })
	err = s.private(false, func(repo git.Repo) error {
		if err := add(repo, existing); err != nil {
			return err
		}
		listing, err := repo.Run("ls-files", "--stage", "-z")
		for _, line := range git.Fields(listing) {
			facts, file, _ := strings.Cut(line, "\t")
			u.now[file] = version(strings.TrimSuffix(facts, " 0"))
		}
		return err
	})
	if err := cmp.Or(checking.Wait(), err); err != nil {
		return nil, err
	}
	u.Files = slices.DeleteFunc(u.Files, func(c Change) bool { return u.now[c.Path] == c.before })
	for i := range u.Files {
		u.Files[i].Conflict = u.Files[i].Conflict || u.now[u.Files[i].Path] != u.Files[i].after
	}
	return u, u.checkRoom(root)
}

// checkObjects makes sure that git still has what the files were: a recorded turn outlives a pruned commit.
func (s *Store) checkObjects(changes []Change) error {
	var wanted strings.Builder
	for _, c := range changes {
		if _, object, existed := strings.Cut(string(c.before), " "); existed {
			wanted.WriteString(object + "\n")
		}
	}
	if wanted.Len() == 0 {
		return nil
	}
	repo, err := s.repo()
	if err != nil {
		return err
	}
	report, err := repo.Feed(wanted.String(), "cat-file", "--batch-check")
	if strings.Contains(report, " missing") {
		return cli.Errorf(cli.Failed, "git has pruned a version of a file that the snapshot needs; no file was changed")
	}
	return err
}

// blocker returns the file or link that stands where a folder above file should be, or "".
func blocker(root *os.Root, file string) string {
	for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			return dir
		}
	}
	return ""
}

// checkRoom refuses, even under --force, to replace something that is not part of the plan and so would not be saved.
func (u *Undo) checkRoom(root *os.Root) error {
	removed := map[string]bool{"": true}
	for _, c := range u.Files {
		removed[c.Path] = c.before == ""
	}
	for _, c := range u.Files {
		if c.before == "" {
			continue
		}
		inTheWay := blocker(root, c.Path)
		if info, err := root.Lstat(c.Path); err == nil && info.IsDir() && inTheWay == "" {
			_ = fs.WalkDir(root.FS(), c.Path, func(file string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.IsDir() && !removed[file] {
					inTheWay = file
				}
				return nil
			})
		}
		if !removed[inTheWay] {
			return cli.Errorf(cli.Conflict, "%s cannot be put back while %s is there; no file was changed", c.Path, inTheWay)
		}
	}
	return nil
}

// Conflicts is the error for the files that someone else has changed, if there are any.
func (u *Undo) Conflicts() error {
	var files []string
	for _, c := range u.Files {
		if c.Conflict {
			files = append(files, c.Path)
		}
	}
	if files == nil {
		return nil
	}
	return cli.Errorf(cli.Conflict, "someone else may have changed %s; no file was changed", text.Head(strings.Join(files, ", "), 1000)).
		WithHint("--force overwrites them, and saves what it replaces")
}

// Apply saves the files as they are, then puts them back. Undoing the Turn that is saved under id brings them again.
func (u *Undo) Apply() (id string, err error) {
	s := u.store
	root, err := os.OpenRoot(s.Root)
	if err != nil {
		return "", err
	}
	defer root.Close()
	err = s.withBoth(u.Files, func(c Change) version { return u.now[c.Path] }, func(repo git.Repo, restored, present string) error {
		saved := strings.ToLower(rand.Text()[:12])
		err := s.Save(saved, Turn{Before: State{Tree: present, Private: u.modes}, After: State{Tree: restored}})
		if err != nil {
			return err
		}
		id = saved
		for _, c := range u.Files {
			if _, exists := u.modes[c.Path]; exists && c.before == "" {
				err = errors.Join(err, root.Remove(c.Path))
				for dir := path.Dir(c.Path); dir != "." && root.Remove(dir) == nil; { // while it is empty
					dir = path.Dir(dir)
				}
			}
		}
		_, failure := repo.Uninterrupted().Run("checkout-index", "--all", "--force")
		return errors.Join(err, failure, u.keepPrivate(root))
	})
	return id, err
}

// keepPrivate gives a file no wider access than it had: git knows only whether one is executable.
func (u *Undo) keepPrivate(root *os.Root) (err error) {
	for _, c := range u.Files {
		had, existed := u.modes[c.Path]
		if c.private != 0 {
			had, existed = c.private, true
		}
		if info, statErr := root.Lstat(c.Path); statErr == nil && existed && had.IsRegular() && info.Mode().IsRegular() {
			err = errors.Join(err, root.Chmod(c.Path, info.Mode().Perm()&(had.Perm()|had.Perm()&0o444>>2)))
		}
	}
	return err
}
