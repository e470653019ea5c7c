package snapshot

import (
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"perclst/lib/git"
)

// version is a file's mode and object, as git's index takes them; "" is no file.
type version string

func versionOf(mode, object string) version {
	if mode = strings.TrimPrefix(mode, ":"); mode == "000000" {
		return ""
	}
	return version(mode + " " + object)
}

func (v version) isSubmodule() bool { return strings.HasPrefix(string(v), "160000") }

// Change is what some turns did to one file.
type Change struct {
	Path   string `json:"path"`   // from the work tree's root
	Status string `json:"status"` // added, modified or deleted
	// Conflict says that someone else has changed it too.
	Conflict bool `json:"conflict,omitempty"`

	before, after version
	private       fs.FileMode // before, or 0
}

// unseen is the paths that snapshots did not look at.
type unseen map[string]bool

func (u unseen) covers(file string) bool {
	for name := file; name != "./"; name = path.Dir(strings.TrimSuffix(name, "/")) + "/" {
		if u[name] {
			return true
		}
	}
	return false
}

// Changes returns the net effect of turns, given oldest first, and the large files that it cannot speak for.
func (s *Store) Changes(turns []Turn) (changes []Change, large []string, err error) {
	byPath := map[string]*Change{}
	for _, turn := range turns {
		killed := turn.After.Tree == "" // then all that has changed since may be its doing, or not
		if killed {
			if turn.After, err = s.Take(); err != nil {
				return nil, nil, err
			}
		}
		large = slices.Concat(large, turn.Before.Large, turn.After.Large)
		// A turn that stops ignoring .env did not create it.
		skipped := unseen{}
		for _, name := range slices.Concat(turn.Before.Ignored, turn.After.Ignored, turn.Before.Large, turn.After.Large) {
			skipped[name] = true
		}
		edits, err := s.edits(turn.Before.Tree, turn.After.Tree)
		if err != nil {
			return nil, nil, err
		}
		for _, e := range edits {
			if skipped.covers(e.path) || e.before.isSubmodule() || e.after.isSubmodule() {
				continue
			}
			if byPath[e.path] == nil {
				byPath[e.path] = &Change{Path: e.path, before: e.before, after: e.before, private: turn.Before.Private[e.path]}
			}
			c := byPath[e.path]
			doubtful := killed || turn.Shared || slices.Contains(turn.After.Foreign, e.path)
			c.Conflict, c.after = c.Conflict || doubtful || c.after != e.before, e.after
		}
	}
	changes = []Change{}
	for _, file := range slices.Sorted(maps.Keys(byPath)) {
		switch c := byPath[file]; {
		case c.before == c.after:
			continue
		case c.before == "":
			c.Status = "added"
		case c.after == "":
			c.Status = "deleted"
		default:
			c.Status = "modified"
		}
		changes = append(changes, *byPath[file])
	}
	slices.Sort(large)
	return changes, slices.Compact(large), nil
}

// edit is one file's difference between two trees.
type edit struct {
	path          string
	before, after version
}

func (s *Store) edits(before, after string) ([]edit, error) {
	if listing, _, whole := s.recorded(before, after).parts(); whole {
		return editsIn(listing), nil
	}
	listing, err := s.diffTree(before, after, "-z")
	return editsIn(listing), err
}

// editsIn reads git's raw listing.
func editsIn(listing string) (edits []edit) {
	for pair := range slices.Chunk(git.Fields(listing), 2) {
		if facts := strings.Fields(pair[0]); len(pair) == 2 && len(facts) == 5 {
			edits = append(edits, edit{pair[1], versionOf(facts[0], facts[2]), versionOf(facts[1], facts[3])})
		}
	}
	return edits
}

func (s *Store) diffTree(before, after string, flags ...string) (string, error) {
	if before == after {
		return "", nil
	}
	repo, err := s.repo()
	if err != nil {
		return "", err
	}
	return repo.Run(slices.Concat([]string{"diff-tree", "-r", "--no-renames"}, flags, []string{before, after})...)
}

// withFiles runs use with an index that holds only one version of each changed file, and that index's tree.
func (s *Store) withFiles(changes []Change, pick func(Change) version, use func(repo git.Repo, tree string) error) error {
	var entries strings.Builder
	for _, c := range changes {
		if v := pick(c); v != "" {
			entries.WriteString(string(v) + "\t" + c.Path + "\x00")
		}
	}
	return s.private(false, func(repo git.Repo) error {
		if _, err := repo.Feed(entries.String(), "update-index", "-z", "--index-info"); err != nil {
			return err
		}
		tree, err := repo.Run("write-tree") // fails if git has pruned an object
		if err != nil {
			return err
		}
		return use(repo, tree)
	})
}

// withBoth is withFiles for the versions before, and meanwhile builds the tree of other versions.
func (s *Store) withBoth(changes []Change, other func(Change) version, use func(repo git.Repo, before, other string) error) error {
	var building errgroup.Group
	var otherTree string
	building.Go(func() error {
		return s.withFiles(changes, other, func(_ git.Repo, tree string) error {
			otherTree = tree
			return nil
		})
	})
	err := s.withFiles(changes, func(c Change) version { return c.before }, func(repo git.Repo, tree string) error {
		if err := building.Wait(); err != nil {
			return err
		}
		return use(repo, tree, otherTree)
	})
	return cmp.Or(err, building.Wait())
}
