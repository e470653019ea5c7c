package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/git"
)

// ownBranches starts the name of each branch that perclst makes. No other is ever moved.
const ownBranches = "perclst"

func checkedOut(worktree git.Repo) (commit, branch string, err error) {
	commit, err = worktree.Resolve("HEAD")
	if err != nil {
		return "", "", err
	}
	branch, err = worktree.Run("branch", "--show-current")
	return commit, branch, err
}

// collect moves the worktree's branch to the commit that the agent has checked out.
// Each other branch or stash with commits that the user lacks is kept as a branch with a new name.
func (p private) collect() error {
	last := p.lastShared()
	if last == "" {
		return nil
	}
	if tip := p.head(); tip != "" && tip != last {
		if err := p.advance(last, tip); err != nil {
			return err
		}
	}
	tips := slices.AppendSeq(p.stashes(), maps.Values(p.branches()))
	slices.Sort(tips)
	tips = slices.Compact(tips)
	answers, err := p.worktree.Feed(strings.Join(tips, "\n"), "cat-file", "--batch-check")
	if err != nil {
		return err
	}
	for answer := range strings.SplitSeq(answers, "\n") {
		tip, missing := strings.CutSuffix(answer, " missing")
		if !missing {
			continue
		}
		if err := p.keepAside(last, tip); err != nil {
			return err
		}
	}
	return nil
}

func (p private) advance(last, tip string) error {
	head, branch, err := checkedOut(p.worktree)
	if err != nil {
		return err
	}
	// The user may have committed in the worktree meanwhile, or checked out a branch of their own there.
	isOurs := (head == last || head == tip) && (branch == "" || strings.HasPrefix(branch, ownBranches))
	if !isOurs {
		return p.keepAside(last, tip)
	}
	if err := p.copyObjects(last, tip); err != nil {
		return err
	}
	worktree := p.worktree.Uninterrupted()
	if _, err := worktree.Run("update-ref", "-m", "perclst: from the sandbox", "HEAD", tip, head); err != nil {
		return err
	}
	if _, err := worktree.Run("read-tree", "--reset", "--no-recurse-submodules", tip); err != nil {
		return err
	}
	return p.setShared(tip)
}

// keepAside gives a commit a branch that is named after the worktree's.
func (p private) keepAside(last, tip string) error {
	known, err := p.borrowing().Resolve(tip + "^{commit}")
	if err != nil || known != tip { // a copy of a branch that the user has since removed, with its commits
		return err
	}
	if err := p.copyObjects(last, tip); err != nil {
		return err
	}
	_, branch, err := checkedOut(p.worktree)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(branch, ownBranches) {
		branch = ""
	}
	name := cmp.Or(branch, ownBranches) + "-" + tip[:12]
	_, err = p.worktree.Uninterrupted().Run("update-ref", branchPrefix+name, tip)
	return err
}

// borrowing is the user's repository, with the agent's objects in sight.
func (p private) borrowing() git.Repo {
	return p.worktree.Borrowing(filepath.Join(p.folder.Name(), privateGit, "objects"))
}

// copyObjects goes through a pack, so that git checks each object and computes its name anew.
func (p private) copyObjects(last, tip string) error {
	scratch, err := os.MkdirTemp(p.folder.Name(), "pack")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	shared, err := p.worktree.Path("objects")
	if err != nil {
		return err
	}
	// Git first writes the pack among its objects, and can move it only within one device.
	packer := p.worktree.With("GIT_OBJECT_DIRECTORY="+scratch).
		Borrowing(shared, filepath.Join(p.folder.Name(), privateGit, "objects"))
	prefix := filepath.Join(scratch, "new")
	name, err := packer.Feed(tip+"\n^"+last+"\n", "-c", "core.commitGraph=false", "-c", "pack.packSizeLimit=0",
		"pack-objects", "--quiet", "--revs", "--no-use-bitmap-index", prefix)
	if err != nil {
		return err
	}
	pack, err := os.ReadFile(prefix + "-" + name + ".pack")
	if err != nil {
		return err
	}
	_, err = p.worktree.Feed(string(pack), "unpack-objects", "-q", "--strict")
	return err
}
