package session

import (
	"path/filepath"

	"perclst/lib/disk"
	"perclst/lib/workspace"
)

// WorktreeState says whether a session works in a worktree of its own, or how it left it.
type WorktreeState string

// A session that has left its worktree resumes in its checkout.
const (
	InWorktree WorktreeState = "active"
	Merged     WorktreeState = "merged"
	Discarded  WorktreeState = "discarded"
)

// HasWorktree reports whether the session's next run is in a worktree of its own.
func (r *Record) HasWorktree() bool { return r.Worktree == InWorktree }

// WorktreeDir is the root of the session's own worktree, which need not exist. It is never stored, so that no
// record can point it at another folder.
func (s *Store) WorktreeDir(r *Record) string { return filepath.Join(s.Home.Real().Workspaces(), r.ID) }

// AgentDir is where the session's agent runs: its working directory, or the same folder in its worktree.
func (s *Store) AgentDir(r *Record) string {
	if !r.HasWorktree() {
		return r.WorkingDir
	}
	below, _ := disk.Within(r.Workspace, r.WorkingDir)
	return filepath.Join(s.WorktreeDir(r), below)
}

// OpenWorktree reads what is recorded of the session's own worktree. Whoever changes it holds the session's Claim.
func (s *Store) OpenWorktree(r *Record) (*workspace.Worktree, error) {
	return workspace.OpenWorktree(s.Home, workspace.Spec{
		Dir:      s.WorktreeDir(r),
		Checkout: r.Workspace,
		Title:    "session " + r.Title(),
		Branch:   []string{r.Title()},
	})
}
