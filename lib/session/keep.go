package session

import "perclst/lib/transcript"

// Transcript returns the path of a session's transcript, or "".
func (s *Store) Transcript(r *Record) string {
	return transcript.Locate(r.ClaudeSessionID, r.WorkingDir)
}

// HasConversation reports whether there is anything to resume.
func (s *Store) HasConversation(r *Record) bool { return transcript.HasConversation(s.Transcript(r)) }
