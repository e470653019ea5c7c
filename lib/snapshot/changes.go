package snapshot

import (
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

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
		listing, err := s.compare(turn.Before.Tree, turn.After.Tree, "-z")
		if err != nil {
			return nil, nil, err
		}
		for pair := range slices.Chunk(git.Fields(listing), 2) {
			const submodule = "160000"
			facts, file := strings.Fields(pair[0]), pair[1]
			if skipped.covers(file) || facts[0] == ":"+submodule || facts[1] == submodule {
				continue
			}
			before := versionOf(facts[0], facts[2])
			if byPath[file] == nil {
				byPath[file] = &Change{Path: file, before: before, after: before, private: turn.Before.Private[file]}
			}
			c := byPath[file]
			doubtful := killed || turn.Shared || slices.Contains(turn.After.Foreign, file)
			c.Conflict, c.after = c.Conflict || doubtful || c.after != before, versionOf(facts[1], facts[3])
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

func (s *Store) compare(before, after string, flags ...string) (output string, err error) {
	if before == after {
		return "", nil
	}
	err = s.private(false, func(repo git.Repo) error {
		output, err = repo.Run(slices.Concat([]string{"diff-tree", "-r", "--no-renames"}, flags, []string{before, after})...)
		return err
	})
	return output, err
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

func before(c Change) version { return c.before }

// Patch returns the changes as a diff. With binary, git apply takes all of it.
func (s *Store) Patch(changes []Change, binary bool) (patch string, err error) {
	if len(changes) == 0 {
		return "", nil
	}
	flags := append([]string{"--patch"}, git.PlainDiff...)
	if binary {
		flags = append(flags, "--binary")
	}
	err = s.withFiles(changes, before, func(_ git.Repo, from string) error {
		return s.withFiles(changes, func(c Change) version { return c.after }, func(_ git.Repo, to string) error {
			if patch, err = s.compare(from, to, flags...); patch != "" {
				patch += "\n"
			}
			return err
		})
	})
	return patch, err
}
