package workspace

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"perclst/lib/git"
)

// writeIndex gives a worktree that has its files an index. It stages nothing, so that a task's commit holds only what
// the task adds.
func (w *Worktree) writeIndex(ctx context.Context, source string, written map[string]*git.Written) error {
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	var known map[string]bool
	var theirs map[string]git.Indexed
	var both errgroup.Group
	both.Go(func() (err error) {
		known, err = repo.StartIndex(written)
		return err
	})
	both.Go(func() (err error) {
		theirs, err = git.Repo{Dir: source}.Until(ctx).Index()
		return err
	})
	if err := both.Wait(); err != nil {
		return err
	}
	var skipped, untracked []string
	for name, entry := range theirs {
		_, tracked := known[name]
		switch {
		case entry.Skipped && tracked:
			skipped = append(skipped, name)
		case entry.Submodule && !entry.Skipped: // without its folder, a submodule shows as deleted
			if err := os.MkdirAll(filepath.Join(w.Dir, name), fs.ModePerm); err != nil {
				return err
			}
		}
	}
	if err := feedPaths(repo, skipped, "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
		return err
	}
	allKnown := true
	for name := range written {
		isKnown, tracked := known[name]
		if !tracked {
			untracked = append(untracked, name)
		} else if !isKnown {
			allKnown = false
		}
	}
	if err := keepInView(repo, untracked); err != nil {
		return err
	}
	if allKnown {
		return nil
	}
	// A file that a filter changes differs from its object, and only git can tell that it is unchanged.
	_, err := repo.Run("update-index", "-q", "--ignore-submodules", "--refresh")
	return err
}

// keepInView marks the files that were added with git add -f and never committed. They would otherwise count as
// ignored here, and no merge would bring back a change to them.
func keepInView(repo git.Repo, untracked []string) error {
	ignored, err := repo.Ignored(untracked)
	if err != nil {
		return err
	}
	return feedPaths(repo, slices.Collect(maps.Keys(ignored)),
		"add", "--intent-to-add", "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// feedPaths runs a git command that reads paths, unless there are none.
func feedPaths(repo git.Repo, paths []string, args ...string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := repo.Feed(strings.Join(paths, "\x00")+"\x00", args...)
	return err
}
