package session

import (
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/transcript"
)

// Rewind stores a new session: parent without its newest turns, with its
// settings and labels. The parent is only read.
func (s *Store) Rewind(parent *Record, drop int, name string) (*Record, error) {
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
	r := New(parent.WorkingDir, parent.Workspace)
	r.Place = parent.Place // its worktree may be gone, and with it the way to its project
	r.Name = name
	r.Settings = parent.Settings
	r.Unstarted = cut.Empty
	r.Ancestor = parent.Family()
	r.Metadata = Metadata{Labels: parent.Metadata.Labels, Status: event.Completed, ParentID: parent.ID}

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
