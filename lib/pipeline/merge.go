package pipeline

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/text"
)

// merge joins the branches off to the side, so that a conflict leaves the working tree as it was.
func (r *Run) merge(repo git.Repo, base string, trees []worktree) error {
	return r.withPrivateIndex(repo, func(private git.Repo) error {
		present, err := commitAll(private, "The working tree now", base)
		merged := present
		for _, tree := range trees {
			if err != nil {
				return err
			}
			var report string
			report, err = repo.Run("merge-tree", "--write-tree", "--name-only", "--no-messages", merged, "refs/heads/"+tree.branch)
			result, conflicts, _ := strings.Cut(report, "\n")
			if conflicts != "" {
				return conflict(tree, conflicts, trees)
			}
			if err == nil {
				merged, err = commitTree(repo, result, "Merge", merged, "refs/heads/"+tree.branch)
			}
		}
		if err == nil {
			err = checkIgnored(repo, present, merged)
		}
		if err == nil {
			_, err = private.Uninterrupted().Run("read-tree", "-m", "-u", present, merged)
		}
		return err
	})
}

// checkIgnored refuses to add a file where the user has an ignored one, which git would overwrite.
func checkIgnored(repo git.Repo, present, merged string) error {
	added, err := repo.Run("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=A", present, merged)
	entries, statusErr := repo.Status()
	for _, file := range git.Fields(added) {
		for _, ignored := range entries {
			if ignored.Tree == '!' && (strings.HasPrefix(file+"/", strings.TrimSuffix(ignored.Path, "/")+"/") || strings.HasPrefix(ignored.Path, file+"/")) &&
				(disk.Exists(filepath.Join(repo.Dir, file)) || !strings.HasSuffix(ignored.Path, "/")) {
				return cli.Errorf(cli.TaskFailed, "the tasks add %s, which would replace your ignored %s; nothing was applied, and the branches are kept", file, ignored.Path).
					WithHint("move yours away and run the same command again")
			}
		}
	}
	return cmp.Or(err, statusErr)
}

// checkLeftovers looks for what a commit does not carry, and so would go with the worktree.
func (w worktree) checkLeftovers(ctx context.Context, log *cli.Log) error {
	repo := git.Repo{Dir: w.dir}.Until(ctx)
	listing, err := repo.Run("ls-files", "--stage", "-z")
	for _, line := range git.Fields(listing) {
		if _, path, _ := strings.Cut(line, "\t"); strings.HasPrefix(line, "160000") {
			if inside, _ := os.ReadDir(filepath.Join(w.dir, path)); len(inside) > 0 {
				return cli.Errorf(cli.TaskFailed, "%v left files in %s, a submodule or a repository of its own, which cannot be merged", w.task, path).
					WithHint("move them out of " + filepath.Join(w.dir, path) + " and run the same command again")
			}
		}
	}
	entries, statusErr := repo.Status()
	var ignored []string
	for _, entry := range entries {
		if entry.Tree == '!' {
			ignored = append(ignored, entry.Path)
		}
	}
	if ignored != nil {
		log.Warn("ignored_files", "%v made ignored files, which are not brought back: %s", w.task, text.Head(strings.Join(ignored, ", "), 300))
	}
	return cmp.Or(err, statusErr)
}

func conflict(at worktree, files string, trees []worktree) error {
	var branches []string
	for _, tree := range trees {
		branches = append(branches, tree.branch)
	}
	return cli.Errorf(cli.TaskFailed, "the changes of %v conflict in %s; none were applied, and these branches are kept: %s",
		at.task, strings.ReplaceAll(files, "\n", ", "), strings.Join(branches, ", ")).
		WithHint("settle it in " + at.dir + " and run the same command again")
}
