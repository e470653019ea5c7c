package content

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/fault"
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
	if binary {
		return s.diff(ctx, edits, "--patch", "--binary")
	}
	return s.diff(ctx, edits, "--patch")
}

// Stat returns git's chart of the changed lines, for a screen of some width.
func (s *Store) Stat(ctx context.Context, edits []Edit, width int) (string, error) {
	return s.diff(ctx, edits, fmt.Sprint("--stat=", width))
}

// Lines counts what an edit does to a text file.
type Lines struct {
	Added   int `json:"added_lines"`
	Deleted int `json:"deleted_lines"`
}

// CountLines returns the counts by path. Binary files have none.
func (s *Store) CountLines(ctx context.Context, edits []Edit) (map[string]*Lines, error) {
	listing, err := s.diff(ctx, edits, "--numstat", "-z")
	counts := map[string]*Lines{}
	for _, entry := range git.Fields(listing) {
		fields := strings.SplitN(entry, "\t", 3)
		var lines Lines
		if _, err := fmt.Sscan(entry, &lines.Added, &lines.Deleted); err == nil && len(fields) == 3 {
			counts[fields[2]] = &lines
		}
	}
	return counts, err
}

// Select returns the edits that git's pathspecs match. As in git they start from dir, if that is in a work tree of
// the store's repository. Otherwise they start from the root.
func (s *Store) Select(ctx context.Context, edits []Edit, dir string, pathspecs []string) ([]Edit, error) {
	if len(edits) == 0 || len(pathspecs) == 0 {
		return edits, nil
	}
	staged, err := s.stage(ctx, edits)
	if err != nil {
		return nil, err
	}
	defer staged.remove()
	if root, inGit := git.Root(dir); inGit && s.serves(root) {
		staged.repo = staged.repo.With("GIT_WORK_TREE=" + root)
		staged.repo.Dir = dir
	}
	args := []string{"--no-literal-pathspecs", "diff-index", "--cached", "--name-only", "-z", staged.before, "--"}
	listing, err := staged.repo.Run(append(args, pathspecs...)...)
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		_, complaint, _ := strings.Cut(err.Error(), ": ")
		return nil, fault.Errorf(fault.InvalidInput, "git cannot use these paths: %s", complaint)
	}
	matched := map[string]bool{}
	for _, name := range git.Fields(listing) {
		matched[name] = true
	}
	return slices.DeleteFunc(slices.Clone(edits), func(edit Edit) bool { return !matched[edit.Path] }), err
}

// serves reports whether root is a work tree of the store's repository.
func (s *Store) serves(root string) bool {
	origin, err := originOf(root)
	return err == nil && origin == s.origin
}

func (s *Store) diff(ctx context.Context, edits []Edit, format ...string) (string, error) {
	if len(edits) == 0 {
		return "", nil
	}
	staged, err := s.stage(ctx, edits)
	if err != nil {
		return "", err
	}
	defer staged.remove()
	args := slices.Concat([]string{"diff-index", "--cached", "--no-renames"}, git.PlainDiff, format)
	output, err := staged.repo.Run(append(args, staged.before)...)
	if err != nil || output == "" {
		return "", err
	}
	return output + "\n", nil
}

// stagedEdits are edits as git can compare them: a tree of each Before, and an index of each After.
type stagedEdits struct {
	repo            git.Repo
	before, scratch string
}

func (e *stagedEdits) remove() { os.RemoveAll(e.scratch) }

func (s *Store) stage(ctx context.Context, edits []Edit) (*stagedEdits, error) {
	if err := s.Keep(ctx, edits); err != nil {
		return nil, err
	}
	scratch, err := s.home.MakeScratch()
	if err != nil {
		return nil, err
	}
	repo := s.Repo(ctx).With("GIT_OBJECT_DIRECTORY=" + scratch).Borrowing(s.ObjectsDir())
	staged := &stagedEdits{repo: repo.With("GIT_INDEX_FILE=" + filepath.Join(scratch, "after")), scratch: scratch}
	if err := staged.fill(edits); err != nil {
		staged.remove()
		return nil, err
	}
	return staged, nil
}

func (e *stagedEdits) fill(edits []Edit) (err error) {
	before := e.repo.With("GIT_INDEX_FILE=" + filepath.Join(e.scratch, "before"))
	if err := fillIndex(before, edits, func(edit Edit) Version { return edit.Before }); err != nil {
		return err
	}
	e.before, err = before.Run("write-tree")
	if err != nil {
		return err
	}
	return fillIndex(e.repo, edits, func(edit Edit) Version { return edit.After })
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
