package snapshot

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/content"
	"perclst/lib/git"
)

// treeState is one side of a turn that is stored as git trees, beside the objects of its family.
type treeState struct {
	Tree string `json:"tree"`
	// What the tree says of these is not to be believed. A folder ends in a slash.
	Ignored []string `json:"ignored,omitempty"`
	Large   []string `json:"large,omitempty"`
	// Private is the modes of the changed files that not everyone may read.
	Private map[string]fs.FileMode `json:"private,omitempty"`
	// Foreign were last written while the agent was waiting, so by someone else.
	Foreign []string `json:"foreign,omitempty"`
}

// readTrees gives a turn that is stored as trees its edits, and copies their content to objects.
func (s *Store) readTrees(ctx context.Context, objects *content.Store, turn *Recording) error {
	scratch, err := s.home.MakeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	repo := git.Repo{Dir: turn.Root}.Until(ctx)
	theirs, err := repo.Path("objects")
	if err != nil {
		return err
	}
	repo = repo.With("GIT_OBJECT_DIRECTORY="+scratch).Borrowing(filepath.Join(s.dir, "objects"), theirs)
	killed := turn.After.Tree == ""
	if killed {
		turn.After, err = presentTree(repo, scratch)
		if err != nil {
			return err
		}
	}
	edits, err := treeEdits(repo, *turn)
	if err != nil {
		return err
	}
	if err := objects.KeepFrom(repo, edits); err != nil {
		return err
	}
	for i, e := range edits {
		present, err := objects.Read(filepath.Join(turn.Root, e.Path))
		if err != nil {
			return err
		}
		for _, version := range []*content.Version{&edits[i].Before, &edits[i].After} {
			if version.Kind != content.File || version.Object == present.Object {
				continue
			}
			version.Object, err = checkedOut(repo, objects, e.Path, version.Object)
			if err != nil {
				return err
			}
		}
		doubtful := killed || slices.Contains(turn.After.Foreign, e.Path)
		turn.Edits = append(turn.Edits, edit{[]byte(e.Path), edits[i].Before, edits[i].After, doubtful, false})
	}
	turn.Large = slices.Concat(turn.Before.Large, turn.After.Large)
	return nil
}

// checkedOut stores an object as a checkout gives it: the trees hold what git's filters made of the files.
func checkedOut(repo git.Repo, objects *content.Store, file, object string) (string, error) {
	data, err := repo.Command("cat-file", "--filters", "--path="+file, object).Output()
	if err != nil {
		return "", fmt.Errorf("git cannot check out %q: %w", file, err)
	}
	return objects.Add(data)
}

func presentTree(repo git.Repo, scratch string) (state treeState, err error) {
	repo, err = repo.WithIndexCopy(scratch)
	if err != nil {
		return state, err
	}
	entries, err := repo.Status()
	if err != nil {
		return state, err
	}
	var changed strings.Builder
	for _, entry := range entries {
		if entry.Tree == '!' || strings.HasSuffix(entry.Path, "/") {
			state.Ignored = append(state.Ignored, entry.Path)
		} else if entry.Tree != ' ' {
			changed.WriteString(entry.Path + "\x00")
		}
	}
	_, err = repo.Feed(changed.String(), "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
	if err != nil {
		return state, err
	}
	state.Tree, err = repo.Run("write-tree")
	return state, err
}

func treeEdits(repo git.Repo, turn Recording) (edits []content.Edit, err error) {
	unseen := map[string]bool{}
	for _, name := range slices.Concat(turn.Before.Ignored, turn.After.Ignored, turn.Before.Large, turn.After.Large) {
		unseen[strings.TrimSuffix(name, "/")] = true
	}
	listing, err := repo.Run("diff-tree", "-r", "--no-renames", "-z", turn.Before.Tree, turn.After.Tree)
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(git.Fields(listing), 2) {
		facts := strings.Fields(strings.TrimPrefix(pair[0], ":"))
		if len(pair) != 2 || len(facts) != 5 || slices.Contains(facts[:2], "160000") || covers(unseen, pair[1]) {
			continue
		}
		file := pair[1]
		before := versionOf(facts[0], facts[2], turn.Before.Private[file])
		after := versionOf(facts[1], facts[3], turn.After.Private[file])
		edits = append(edits, content.Edit{Path: file, Before: before, After: after})
	}
	return edits, nil
}

func covers(unseen map[string]bool, file string) bool {
	for ; file != "."; file = path.Dir(file) {
		if unseen[file] {
			return true
		}
	}
	return false
}

func versionOf(mode, object string, private fs.FileMode) content.Version {
	switch {
	case mode == "000000":
		return content.Version{}
	case mode == "120000":
		return content.Version{Kind: content.Link, Object: object}
	case private != 0:
		return content.Version{Kind: content.File, Mode: private.Perm(), Object: object}
	case mode == "100755":
		return content.Version{Kind: content.File, Mode: 0o755, Object: object}
	}
	return content.Version{Kind: content.File, Mode: 0o644, Object: object}
}
