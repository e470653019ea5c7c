package workspace

import (
	"context"
	"io"
	"slices"

	"perclst/lib/content"
	"perclst/lib/fault"
	"perclst/lib/git"
)

// CheckUncommittedKept is a conflict if the merge would take back all that the user has not committed in some file.
// An agent that ran git clean or git reset --hard does that, since its worktree began with those changes.
func (m *Merge) CheckUncommittedKept(ctx context.Context) error {
	repo := git.Repo{Dir: m.change.Root}.Until(ctx)
	committed, err := repo.Committed()
	if err != nil {
		return err
	}
	arriving := map[string]bool{} // a file that was only moved is not lost
	for _, s := range m.steps {
		arriving[s.After.Object] = true
	}
	var lost []string
	for _, s := range m.steps {
		if s.Before.Object == "" || arriving[s.Before.Object] || s.Before.Object == committed[s.Path] {
			continue
		}
		reset, err := m.resets(repo, s, committed[s.Path])
		if err != nil {
			return err
		}
		if reset {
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
	return conflict.WithHint("the agent may have run git clean or git reset; have it put them back, " +
		"or pass --force to take them out")
}

// resets reports whether a step leaves its path as it is committed. Line ends and filters make the bytes on disk
// differ from the committed ones, so git is asked what it would store.
func (m *Merge) resets(repo git.Repo, s step, committed string) (bool, error) {
	if s.After.Object == committed {
		return true, nil
	}
	if committed == "" || s.After.Kind != content.File {
		return false, nil
	}
	file, err := m.change.Open(s.After.Object)
	if err != nil {
		return false, err
	}
	defer file.Close()
	after, err := io.ReadAll(file)
	if err != nil {
		return false, err
	}
	stored, err := repo.Feed(string(after), "hash-object", "--stdin", "--path="+s.Path)
	return stored == committed, err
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
