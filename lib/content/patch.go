package content

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/git"
)

// GitMode is the mode that git's trees give to a version.
func (v Version) GitMode() string {
	switch {
	case v.Kind == Link:
		return "120000"
	case v.Mode&0o100 != 0:
		return "100755"
	}
	return "100644"
}

// Patch returns edits as a diff. With binary, git apply takes all of it.
func (s *Store) Patch(ctx context.Context, edits []Edit, binary bool) (string, error) {
	if len(edits) == 0 {
		return "", nil
	}
	if err := s.Keep(ctx, edits); err != nil {
		return "", err
	}
	scratch, err := s.home.MakeScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	repo := s.Repo(ctx).With("GIT_OBJECT_DIRECTORY=" + scratch).Borrowing(s.ObjectsDir())
	before := repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "before"))
	if err := fillIndex(before, edits, func(e Edit) Version { return e.Before }); err != nil {
		return "", err
	}
	tree, err := before.Run("write-tree")
	if err != nil {
		return "", err
	}
	after := repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "after"))
	if err := fillIndex(after, edits, func(e Edit) Version { return e.After }); err != nil {
		return "", err
	}
	args := slices.Concat([]string{"diff-index", "--cached", "--patch", "--no-renames"}, git.PlainDiff)
	if binary {
		args = append(args, "--binary")
	}
	patch, err := after.Run(append(args, tree)...)
	if err != nil || patch == "" {
		return "", err
	}
	return patch + "\n", nil
}

func fillIndex(repo git.Repo, edits []Edit, side func(Edit) Version) error {
	var entries strings.Builder
	for _, edit := range edits {
		if version := side(edit); version.Kind != Absent {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", version.GitMode(), version.Object, edit.Path)
		}
	}
	_, err := repo.Feed(entries.String(), "update-index", "-z", "--index-info")
	return err
}
