package workspace_test

import (
	"context"
	"slices"
	"testing"

	"perclst/lib/workspace"
)

// TestModelOfAMerge brings an agent's changes from a worktree into a checkout where the user has gone on working.
func TestModelOfAMerge(t *testing.T) {
	runModel(t, 20, []int{24, 181, 320, 562, 730, 2137}, func(m *model) job {
		ctx := context.Background()
		m.repository()
		start := scan(m.t, m.root)
		spec := workspace.Spec{
			Dir: m.home.Worktrees() + "/task", Checkout: m.root, Title: "task", Branch: []string{"task"},
		}
		worktree, err := workspace.OpenWorktree(m.home, spec)
		must(m.t, err)
		must(m.t, worktree.Make(ctx, m.root))
		before := scan(m.t, spec.Dir)
		ignored := m.work(spec.Dir)
		edits := pick(m.generator, 0, 0, 1, 3)
		m.changes(m.root, edits)
		after := scan(m.t, spec.Dir) // the user may have changed it too, through a hard link
		now := scan(m.t, m.root)

		changed := differing(before.files(), after.files())
		unseen := func(name string) bool { return ignored(name) || m.inRepository(name, start, after) }
		contested := func(name string) bool { return now.files()[name].data != before.files()[name].data }
		newAndIgnored := func(name string) bool { return ignored(name) && before.files()[name] == entry{} }
		run := func() (string, error) {
			merge, err := workspace.PlanMerge(ctx, m.home, m.root, []*workspace.Worktree{worktree})
			if err != nil {
				return "", err
			}
			defer merge.Close()
			return merge.Apply()
		}
		return job{
			run: run, from: before, to: after,
			mayLeave:  newAndIgnored,
			mayRefuse: edits > 0 || slices.ContainsFunc(differing(start, after), unseen),
			joins:     slices.ContainsFunc(changed, contested),
		}
	})
}
