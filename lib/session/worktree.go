package session

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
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
	return s.worktreeAgentDir(r)
}

func (s *Store) worktreeAgentDir(r *Record) string {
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

// MakeWorktree makes the worktree of a new session. It copies that of parent, which may be nil, or else the checkout.
func (s *Store) MakeWorktree(ctx context.Context, r, parent *Record) error {
	if _, inGit := git.Root(r.Workspace); !inGit {
		return fault.Errorf(fault.InvalidInput, "a worktree needs a git repository, and %s is in none", r.WorkingDir).
			WithHint("make one with: git init")
	}
	tree, err := s.OpenWorktree(r)
	if err != nil {
		return err
	}
	if err := s.fillWorktree(ctx, tree, parent); err != nil {
		return err
	}
	return os.MkdirAll(s.AgentDir(r), fs.ModePerm) // git has no empty folders
}

func (s *Store) fillWorktree(ctx context.Context, tree *workspace.Worktree, parent *Record) error {
	if parent == nil || !parent.HasWorktree() {
		return tree.Make(ctx, tree.Checkout)
	}
	theirs, err := s.OpenWorktree(parent)
	if err != nil {
		return err
	}
	return tree.MakeFrom(ctx, theirs)
}

// ResumeWorktree makes the folder of the session's worktree again if it is gone. Call it with the session's Claim.
func (s *Store) ResumeWorktree(ctx context.Context, r *Record) error {
	tree, err := s.OpenWorktree(r)
	if err != nil {
		return err
	}
	if !tree.CanResume() {
		return tree.Lost().WithHint("to go on in the checkout, first run: perclst discard " + r.ShortID())
	}
	if err := tree.Resume(ctx); err != nil {
		return err
	}
	return os.MkdirAll(s.AgentDir(r), fs.ModePerm)
}

// removeWorktree is for a worktree in which no agent has worked.
func (s *Store) removeWorktree(r *Record) error {
	if !r.HasWorktree() {
		return nil
	}
	tree, err := s.OpenWorktree(r)
	if err != nil {
		return err
	}
	_, err = tree.Remove()
	return err
}
