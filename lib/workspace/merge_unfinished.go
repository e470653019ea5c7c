package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
)

// CheckFinished refuses a worktree whose files are not all of its work, because git has put some of that aside.
func (w *Worktree) CheckFinished(ctx context.Context) error {
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	for _, check := range []func(git.Repo) error{w.checkNoGitConflict, w.checkNoRebase, w.checkNoStash, w.checkBranch} {
		if err := check(repo); err != nil {
			return err
		}
	}
	return nil
}

func (w *Worktree) unfinished(what, remedy string) *fault.Error {
	return fault.Errorf(fault.Conflict, "%s %s", w.Title, what).
		WithHint("have the agent " + remedy + ", or do so in " + w.Dir + ", and run the same command again")
}

func (w *Worktree) checkNoGitConflict(repo git.Repo) error {
	listing, err := repo.Run("diff-files", "--name-only", "--diff-filter=U", "--ignore-submodules", "-z")
	if err != nil || listing == "" {
		return err
	}
	files := slices.Compact(git.Fields(listing))
	failure := w.unfinished("left a conflict of git's in "+listed(files), "settle it and git add the files")
	failure.Files = files
	return failure
}

func (w *Worktree) checkNoRebase(repo git.Repo) error {
	for _, name := range []string{"rebase-merge", "rebase-apply", "sequencer"} {
		state, err := repo.Path(name)
		if err != nil {
			return err
		}
		if disk.Exists(state) {
			return w.unfinished("is in the middle of a rebase or a cherry-pick", "continue or abort it")
		}
	}
	return nil
}

// checkNoStash also guards the uncommitted files that the worktree began with: stashed, they would count as deleted.
func (w *Worktree) checkNoStash(repo git.Repo) error {
	listing, err := repo.Run("stash", "list", "--format=%ct %gd %gs")
	if err != nil {
		return err
	}
	for line := range strings.Lines(listing) {
		seconds, entry, _ := strings.Cut(line, " ")
		name, subject, _ := strings.Cut(entry, " ")
		made, _ := strconv.ParseInt(seconds, 10, 64)
		// All worktrees share the stash, and an earlier session may have had a branch of this name.
		if made >= w.record.StartedAt.Unix() && stashedOn(subject) == w.record.Branch {
			return w.unfinished("left changes in git's "+name, "pop or drop it")
		}
	}
	return nil
}

func stashedOn(subject string) (branch string) {
	place, _, _ := strings.Cut(subject, ":")
	return place[strings.LastIndex(place, " ")+1:]
}

func (w *Worktree) checkBranch(repo git.Repo) error {
	tip, err := repo.Resolve("refs/heads/" + w.record.Branch)
	if err != nil || tip == "" {
		return err
	}
	head, err := repo.Resolve("HEAD")
	if err != nil || head == "" {
		return err
	}
	missing, err := repo.Run("rev-list", "--cherry-pick", "--right-only", "--no-merges", head+"..."+tip,
		"^"+w.record.Start)
	if err != nil || missing == "" {
		return err
	}
	return w.unfinished("has commits on "+w.record.Branch+" that are not checked out",
		"switch to that branch, merge it or delete it")
}

// BranchesAside lists the branches that end in a commit which was made in the worktree, and is not checked out there.
func (w *Worktree) BranchesAside(ctx context.Context) ([]string, error) {
	repo := git.Repo{Dir: w.Dir}.Until(ctx)
	head, err := repo.Resolve("HEAD")
	if err != nil || head == "" {
		return nil, err
	}
	made, err := repo.Run("log", "--walk-reflogs", "--no-show-signature", "--format=%H",
		"--grep-reflog=^commit", "HEAD")
	if err != nil || made == "" {
		return nil, err
	}
	options := []string{"--no-merged", head}
	for _, commit := range strings.Fields(made) {
		options = append(options, "--points-at", commit)
	}
	return repo.Branches(options...)
}
