package workspace

import (
	"context"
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
	if len(lost) == 0 {
		return nil
	}
	conflict := fault.Errorf(fault.Conflict, "the work takes out your uncommitted changes to %s", listed(lost))
	conflict.Files = lost
	return conflict
}
