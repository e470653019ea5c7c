package workspace

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/git"
)

// startBranch makes the worktree's branch at source's commit.
func (w *Worktree) startBranch(ctx context.Context, source string) error {
	repo := git.Repo{Dir: source}.Until(ctx)
	start, err := startingCommit(repo)
	if err != nil {
		return err
	}
	return w.startBranchAt(repo, start)
}

// startBranchAt records the branch before it makes it, so that a kill leaves no stray one.
func (w *Worktree) startBranchAt(repo git.Repo, start string) error {
	lock, err := w.lockWorktrees()
	if err != nil {
		return err
	}
	defer lock.Close()
	taken, err := repo.Branches()
	if err != nil {
		return err
	}
	w.record = worktreeRecord{Branch: freeBranch(w.Branch, taken), Start: start, StartedAt: time.Now().UTC()}
	if err := w.writeRecord(); err != nil {
		return err
	}
	return createBranch(repo, w.record.Branch, start)
}

// startingCommit is HEAD, or an empty commit in a repository that has none yet.
func startingCommit(repo git.Repo) (string, error) {
	head, err := repo.Resolve("HEAD")
	if err != nil || head != "" {
		return head, err
	}
	tree, err := repo.Run("mktree")
	if err != nil {
		return "", err
	}
	return repo.CommitTree(tree, "Start")
}

func createBranch(repo git.Repo, name, commit string) error {
	_, err := repo.Uninterrupted().Run("update-ref", "refs/heads/"+name, commit, "")
	return err
}

// freeBranch returns perclst/WORD/WORD, or the nearest name that git allows beside those that are taken.
func freeBranch(words, taken []string) string {
	unfit := regexp.MustCompile(`[^\pL\pN_]+`)
	parts := []string{"perclst"}
	for _, word := range words {
		const longest = 40
		letters := []rune(strings.Trim(unfit.ReplaceAllString(word, "-"), "-"))
		if len(letters) == 0 {
			letters = []rune("work")
		}
		parts = append(parts, string(letters[:min(len(letters), longest)]))
	}
	// A branch is a file, so its name cannot also be a folder of other branches.
	branches, folders := map[string]bool{}, map[string]bool{}
	for _, branch := range taken {
		branches[disk.Fold(branch)] = true
		for _, folder := range parents(branch) {
			folders[disk.Fold(folder)] = true
		}
	}
	stem := parts[0]
	for _, part := range parts[1:] {
		if branches[disk.Fold(stem)] {
			stem += "-" + part
		} else {
			stem += "/" + part
		}
	}
	name := stem
	for n := 2; branches[disk.Fold(name)] || folders[disk.Fold(name)]; n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// savedRevision returns what was checked out at the last Save. It puts back a branch that was deleted since.
func (w *Worktree) savedRevision(ctx context.Context) (string, error) {
	repo := git.Repo{Dir: w.Checkout}.Until(ctx)
	head := w.record.Head
	if head == "" {
		head = w.record.Start
	}
	if w.record.HeadBranch == "" {
		return head, nil
	}
	tip, err := repo.Resolve("refs/heads/" + w.record.HeadBranch)
	if err != nil || tip != "" {
		return w.record.HeadBranch, err
	}
	return w.record.HeadBranch, createBranch(repo, w.record.HeadBranch, head)
}

// settleBranches deletes the worktree's branch if it has no commit of its own, and returns the branches that do.
func (w *Worktree) settleBranches() (kept []string, err error) {
	repo := git.Repo{Dir: w.Checkout}
	own := "refs/heads/" + w.record.Branch
	tip, err := repo.Resolve(own)
	if err != nil {
		return nil, err
	}
	if tip == w.record.Start {
		if _, err := repo.Run("update-ref", "-d", own, tip); err != nil {
			return nil, err
		}
	} else if tip != "" {
		kept = append(kept, w.record.Branch)
	}
	head := w.record.Head
	if head == "" || head == w.record.Start || head == tip {
		return kept, nil
	}
	holders, err := repo.Branches("--contains", head)
	switch {
	case err != nil:
		return kept, err
	case slices.Contains(holders, w.record.HeadBranch):
		return slices.Compact(append(kept, w.record.HeadBranch)), nil
	case len(holders) > 0:
		return kept, nil
	}
	// Commits on a detached HEAD would go with the worktree.
	taken, err := repo.Branches()
	if err != nil {
		return kept, err
	}
	name := freeBranch(w.Branch, taken)
	if err := createBranch(repo, name, head); err != nil {
		return kept, err
	}
	return append(kept, name), nil
}
