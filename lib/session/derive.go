package session

import (
	"cmp"
	"os"
	"path/filepath"
	"time"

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
	r := New(parent.WorkingDir, parent.Project)
	r.Name, r.Settings, r.Unstarted, r.Ancestor = name, parent.Settings, cut.Empty, parent.Family()
	r.Metadata = Metadata{Labels: parent.Metadata.Labels, Status: event.Completed, ParentID: parent.ID}
	// The record comes last: without it the files are no session.
	path := transcript.PathFor(r.ClaudeSessionID, disk.Real(r.WorkingDir))
	if !cut.Empty {
		err = cut.Save(path)
	}
	if err == nil {
		err = s.Create(r)
	}
	if err != nil {
		transcript.Remove(path)
		return nil, err
	}
	s.Keep(r)
	if given, err := os.ReadFile(s.Home.SkillLedger(parent.ClaudeSessionID)); err == nil && drop == 0 {
		_ = os.WriteFile(s.Home.SkillLedger(r.ClaudeSessionID), given, disk.FileMode) // at worst a skill is given twice
	}
	return r, nil
}

// Describe returns a record, not yet stored, for one of Claude Code's own transcripts.
// It runs in dir, or if that is "" where the transcript says that it ran.
func (s *Store) Describe(path, dir string) (*Record, error) {
	origin, began, ok := transcript.Origin(path)
	info, err := os.Stat(path)
	if dir = cmp.Or(dir, origin); err != nil || !ok {
		return nil, fault.Errorf(fault.TranscriptNotFound, "%s holds no conversation", path)
	}
	if !filepath.IsAbs(dir) {
		return nil, fault.Errorf(fault.InvalidInput, "%s does not say where it ran", path).WithHint("give the directory with --cwd")
	}
	r := New(dir, s.projectOf(dir))
	r.ID = filepath.Base(transcript.SideDir(path))
	r.ClaudeSessionID, r.Metadata.Status, r.UpdatedAt = r.ID, event.Completed, info.ModTime().UTC().Truncate(time.Millisecond)
	if r.CreatedAt = began; began.IsZero() {
		r.CreatedAt = r.UpdatedAt
	}
	return r, nil
}
