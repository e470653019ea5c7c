package session

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/disk"
	"perclst/lib/transcript"
)

func (s *Store) keptDir(id string) string { return filepath.Join(s.Home.Transcripts(), id) }

// usualPath is where Claude Code looks first for the session's transcript.
func (s *Store) usualPath(r *Record) string {
	return transcript.PathFor(r.ClaudeSessionID, disk.Real(s.AgentDir(r)))
}

// KeptPath is where perclst keeps its own copy of a transcript, because Claude Code deletes its one after 30 days.
func (s *Store) KeptPath(r *Record) string {
	return transcript.PathIn(s.keptDir(r.ID), r.ClaudeSessionID)
}

// Keep brings the kept copy up to date with Claude Code's, and returns the path of the conversation that would
// resume, or "" if there is none. That is Claude Code's file if it has every record: its owner may have redacted it.
func (s *Store) Keep(r *Record) string {
	fullest, _ := s.keep(r, transcript.KnownCopies(r.ClaudeSessionID, s.AgentDir(r)))
	return fullest
}

// keep also reports whether all is safely kept. If not, it has warned.
func (s *Store) keep(r *Record, copies []string) (fullest string, safe bool) {
	s.converted.Do(s.convert)
	kept := s.KeptPath(r)
	if len(copies) == 0 && r.RewindSource != "" && !disk.Exists(kept) {
		if made := s.carryOutRewind(r); made != "" {
			copies = []string{made}
		}
	}
	fullest, err := transcript.Keep(kept, copies)
	if err != nil {
		s.log.Warn("not_kept", "the transcript of session %s could not be kept, and Claude Code may delete it: %v",
			r.Title(), err)
	}
	return fullest, err == nil
}

// convert gives every session of a store that was kept with hard links its own copies, once.
func (s *Store) convert() {
	dir := s.Home.Transcripts()
	done := filepath.Join(dir, ".own-copies")
	if disk.Exists(done) {
		return
	}
	entries, _ := os.ReadDir(dir) // absent until something is kept
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		if err := transcript.Unshare(filepath.Join(dir, entry.Name())); err != nil {
			s.log.Warn("not_kept", "some kept transcripts are still hard links to Claude Code's: %v", err)
			return
		}
	}
	_ = os.WriteFile(done, nil, disk.FileMode) // without it the next process looks again
}

// carryOutRewind makes the transcript of a rewind that the TypeScript perclst only noted.
func (s *Store) carryOutRewind(r *Record) string {
	source := &Record{ID: cmp.Or(r.Metadata.ParentID, r.RewindSource), ClaudeSessionID: r.RewindSource}
	copies := transcript.Copies(source.ClaudeSessionID, s.AgentDir(r))
	if ValidID(source.ID) && disk.Exists(s.KeptPath(source)) {
		copies = append(copies, s.KeptPath(source))
	}
	from, _ := transcript.Fullest(copies) // CopyUpTo reports a file that cannot be read
	if from == "" {
		return ""
	}
	to := s.usualPath(r)
	if err := transcript.CopyUpTo(from, to, r.RewindTo, s.log); err != nil {
		s.log.Warn("bad_rewind", "session %s is a rewind that cannot be carried out: %v", r.Title(), err)
		return ""
	}
	return to
}

// Transcript returns the path to give other programs, or "" if there is no conversation.
// They may overwrite it, so it is never the kept copy, nor a file that could not be kept.
func (s *Store) Transcript(r *Record) (string, error) {
	kept := s.KeptPath(r)
	copies := transcript.Copies(r.ClaudeSessionID, s.AgentDir(r))
	fullest, safe := s.keep(r, copies)
	if fullest == "" || safe && fullest != kept {
		return fullest, nil
	}
	if safe && s.Holder(r.ID) == nil { // a running claude's file must not be replaced
		theirs := transcript.ResumePath(r.ClaudeSessionID, s.AgentDir(r), copies)
		if transcript.Reinstate(kept, fullest, theirs) == nil {
			return theirs, nil
		}
	}
	dir, err := os.MkdirTemp("", "perclst-") // the store may be what is full
	if err != nil {
		return "", err
	}
	spare := filepath.Join(dir, filepath.Base(kept))
	return spare, transcript.PutBack(fullest, spare)
}

// Reinstate makes sure that claude will find the whole conversation, and reports whether there is one.
func (s *Store) Reinstate(r *Record) (bool, error) {
	copies := transcript.Copies(r.ClaudeSessionID, s.AgentDir(r))
	fullest, _ := s.keep(r, copies)
	if !transcript.HasConversation(fullest) {
		return false, nil
	}
	theirs := transcript.ResumePath(r.ClaudeSessionID, s.AgentDir(r), copies)
	return true, transcript.Reinstate(s.KeptPath(r), fullest, theirs)
}

// HasConversation reports whether there is anything to resume.
func (s *Store) HasConversation(r *Record) bool {
	if transcript.HasConversation(s.KeptPath(r)) {
		return true
	}
	return slices.ContainsFunc(transcript.Copies(r.ClaudeSessionID, s.AgentDir(r)), transcript.HasConversation)
}

// NoTranscript is the error for a session whose conversation is nowhere to be found.
func NoTranscript(r *Record) error { return transcript.Missing(r.Title(), r.ClaudeSessionID) }

// OpenTranscript opens a session's transcript for reading.
func (s *Store) OpenTranscript(r *Record) (*transcript.File, error) {
	path := s.Keep(r)
	if path == "" && (r.Unstarted || r.Pending) {
		path = os.DevNull
	}
	if path == "" {
		return nil, NoTranscript(r)
	}
	return transcript.Open(path, s.log)
}
