package session

import (
	"os"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/transcript"
)

// Transcript returns the path of a session's transcript, or "".
func (s *Store) Transcript(r *Record) string {
	return transcript.Locate(r.ClaudeSessionID, r.WorkingDir)
}

// HasConversation reports whether there is anything to resume.
func (s *Store) HasConversation(r *Record) bool { return transcript.HasConversation(s.Transcript(r)) }

// NoTranscript is the error for a session whose conversation is nowhere to be found.
func NoTranscript(r *Record) error {
	return cli.Errorf(cli.TranscriptNotFound, "session %q has no transcript: %s%s is not under %s",
		r.Title(), r.ClaudeSessionID, transcript.Extension, claude.ConfigDir())
}

// OpenTranscript opens a session's transcript for reading.
func (s *Store) OpenTranscript(r *Record) (*transcript.File, error) {
	path := s.Transcript(r)
	if path == "" && (r.Unstarted || r.Pending) {
		path = os.DevNull
	}
	if path == "" {
		return nil, NoTranscript(r)
	}
	return transcript.Open(path, s.log)
}
