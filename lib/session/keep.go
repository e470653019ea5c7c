package session

import (
	"cmp"
	"os"
	"path/filepath"
	"unicode/utf8"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/transcript"
)

// KeptPath is where perclst keeps its own copy of a transcript, because Claude Code deletes its one after 30 days.
func (s *Store) KeptPath(r *Record) string {
	return filepath.Join(s.Home, "transcripts", r.ID, r.ClaudeSessionID+transcript.Extension)
}

// Keep brings the kept copy up to date with Claude Code's, and returns the path of the conversation
// that would resume, or "" if there is none. That is Claude Code's file if its owner has trimmed or redacted it.
func (s *Store) Keep(r *Record) string {
	full, theirs, likeness := s.keep(r)
	if likeness == transcript.Whole {
		return theirs
	}
	return full
}

func (s *Store) keep(r *Record) (full, theirs string, likeness transcript.Likeness) {
	kept := s.KeptPath(r)
	if theirs = transcript.Locate(r.ClaudeSessionID, r.WorkingDir); theirs == "" && !disk.Exists(kept) && r.RewindSource != "" {
		theirs = s.carryOutRewind(r)
	}
	if theirs == "" {
		if !disk.Exists(kept) {
			kept = ""
		}
		return kept, "", transcript.Lacking
	}
	likeness, err := transcript.Mirror(theirs, kept, true)
	if err != nil {
		s.log.Warn("not_kept", "the transcript of session %s could not be kept, and Claude Code may delete it: %v", r.Title(), err)
		return theirs, theirs, transcript.Whole // it is all that there is
	}
	return kept, theirs, likeness
}

// carryOutRewind makes the transcript of a rewind that the TypeScript perclst only noted.
func (s *Store) carryOutRewind(r *Record) string {
	source := &Record{ID: cmp.Or(r.Metadata.ParentID, r.RewindSource), ClaudeSessionID: r.RewindSource, WorkingDir: r.WorkingDir}
	from := transcript.Locate(source.ClaudeSessionID, source.WorkingDir)
	if from == "" && ValidID(source.ID) && disk.Exists(s.KeptPath(source)) {
		from = s.KeptPath(source)
	}
	if from == "" {
		return ""
	}
	to := transcript.PathFor(r.ClaudeSessionID, disk.Real(r.WorkingDir))
	if err := transcript.CopyUpTo(from, to, r.RewindTo, s.log); err != nil {
		s.log.Warn("bad_rewind", "session %s is a rewind that cannot be carried out: %v", r.Title(), err)
		return ""
	}
	return to
}

// Transcript returns the path to give other programs: Claude Code's file if that is whole, else ours, else "".
func (s *Store) Transcript(r *Record) string {
	full, theirs, likeness := s.keep(r)
	if likeness == transcript.Lacking {
		return full
	}
	return theirs
}

// Reinstate makes sure that claude will find the whole conversation, and reports whether there is one.
func (s *Store) Reinstate(r *Record) (bool, error) {
	full, theirs, _ := s.keep(r)
	if !transcript.HasConversation(full) {
		return false, nil
	}
	// Old versions look only in the directory's own folder. Its name is sure unless the path is long or not ASCII.
	dir := disk.Real(r.WorkingDir)
	if theirs == "" || len(dir) <= 200 && utf8.RuneCountInString(dir) == len(dir) {
		theirs = transcript.PathFor(r.ClaudeSessionID, dir)
	}
	return true, transcript.Reinstate(full, theirs)
}

// HasConversation reports whether there is anything to resume.
func (s *Store) HasConversation(r *Record) bool {
	return transcript.HasConversation(s.KeptPath(r)) || transcript.HasConversation(transcript.Locate(r.ClaudeSessionID, r.WorkingDir))
}

// NoTranscript is the error for a session whose conversation is nowhere to be found.
func NoTranscript(r *Record) error {
	return cli.Errorf(cli.TranscriptNotFound, "session %q has no transcript: %s%s is not under %s",
		r.Title(), r.ClaudeSessionID, transcript.Extension, claude.ConfigDir())
}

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
