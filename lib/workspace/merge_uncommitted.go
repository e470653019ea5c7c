package workspace

import (
	"context"
	"slices"
	"strings"

	"perclst/lib/fault"
	"perclst/lib/git"
)

// CheckUncommittedKept is a conflict if the merge would take back all that the user has not committed in some file.
// An agent that ran git clean or git reset --hard does that, since its worktree began with those changes.
func (m *Merge) CheckUncommittedKept(ctx context.Context) *fault.Error {
	// It fails before the first commit, when there is nothing to reset to.
	listing, _ := git.Repo{Dir: m.change.Root}.Until(ctx).Run("ls-tree", "-r", "-z", "HEAD")
	committed := map[string]string{}
	for _, entry := range git.Fields(listing) {
		facts, name, _ := strings.Cut(entry, "\t")
		committed[name] = facts[strings.LastIndex(facts, " ")+1:]
	}
	arriving := map[string]bool{} // a file that was only moved is not lost
	for _, s := range m.steps {
		arriving[s.After.Object] = true
	}
	var lost []string
	for _, s := range m.steps {
		reset := s.After.Object == committed[s.Path] && !sameBytes(s.Before, s.After)
		if reset && s.Before.Object != "" && !arriving[s.Before.Object] {
			lost = append(lost, s.Path)
		}
	}
	if len(lost) > 0 {
		lost = m.withoutMerged(lost)
	}
	if len(lost) == 0 {
		return nil
	}
	conflict := fault.Errorf(fault.Conflict, "the work takes out your uncommitted changes to %s", listed(lost))
	conflict.Files = lost
	return conflict
}

// withoutMerged leaves out the paths that hold just what an earlier merge wrote, which is an agent's work.
func (m *Merge) withoutMerged(paths []string) []string {
	// Without the records, every path counts as the user's.
	records, _ := loadRecords(m.home, func(*record) bool { return true })
	written := map[string]string{}
	for _, r := range records {
		if r.Root != m.change.Root || !r.Merge {
			continue
		}
		for _, s := range r.Steps {
			written[s.Path] = s.After.Object
		}
	}
	merged := map[string]bool{}
	for _, s := range m.steps {
		merged[s.Path] = written[s.Path] == s.Before.Object
	}
	return slices.DeleteFunc(paths, func(path string) bool { return merged[path] })
}
