package session

import (
	"context"
	"errors"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/transcript"
)

// Rewind stores a new session: parent without its newest turns, with its
// settings and labels. The parent is only read.
func (s *Store) Rewind(parent *Record, drop int, name string) (*Record, error) {
	return s.derive(parent, New(parent.WorkingDir, parent.Workspace), drop, name, func() error { return nil })
}

// RewindInWorktree is Rewind for a session with a worktree of its own, which starts from the parent's files.
func (s *Store) RewindInWorktree(ctx context.Context, parent *Record, drop int, name string) (*Record, error) {
	r := New(parent.WorkingDir, parent.Workspace)
	r.Worktree = InWorktree
	claim, err := s.Claim(r) // until there is a record, this alone shows that the worktree has an owner
	if err != nil {
		return nil, err
	}
	defer claim.Release()
	_, err = s.derive(parent, r, drop, name, func() error {
		if err := s.CheckNameFree(r); err != nil {
			return err
		}
		return s.MakeWorktree(ctx, r, parent)
	})
	if err != nil {
		return nil, errors.Join(err, s.removeWorktree(r))
	}
	return r, nil
}

// derive fills in r and stores it. It calls prepare once the rewind is known to be possible.
func (s *Store) derive(parent, r *Record, drop int, name string, prepare func() error) (*Record, error) {
	f, err := s.OpenTranscript(parent)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	tree, err := f.Tree()
	if err != nil {
		return nil, err
	}
	cut, err := tree.Cut(drop)
	if err != nil {
		return nil, fault.AsError(err).WithHint("see: perclst rewind --list " + parent.ShortID())
	}
	r.Place = parent.Place // its worktree may be gone, and with it the way to its project
	r.Name = name
	r.Settings = parent.Settings
	r.Unstarted = cut.Empty
	if !cut.Empty {
		r.FirstPrompt = parent.FirstPrompt
	}
	r.Ancestor = parent.Family()
	r.Metadata = Metadata{Labels: parent.Metadata.Labels, Status: event.Completed, ParentID: parent.ID}
	r.KnownDir = parent.KnownDir
	if drop > 0 && parent.Worktree != "" { // the turn that told of a move may be among the dropped
		r.KnownDir = s.worktreeAgentDir(parent)
	}
	if err := prepare(); err != nil {
		return nil, err
	}

	// The record comes last: without it the files are no session.
	if !cut.Empty {
		if err := cut.Save(s.usualPath(r)); err != nil {
			transcript.Remove(s.usualPath(r))
			return nil, err
		}
	}
	if err := s.Create(r); err != nil {
		transcript.Remove(s.usualPath(r))
		return nil, err
	}
	s.Keep(r)
	if drop == 0 {
		// If this fails, at worst a skill is given twice.
		_ = disk.Copy(s.Home.SkillLedger(parent.ClaudeSessionID), s.Home.SkillLedger(r.ClaudeSessionID))
	}
	return r, nil
}
