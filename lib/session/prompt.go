package session

import (
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// Gist is as much of a prompt as a record keeps.
func Gist(prompt string) string { return text.Line(prompt, 80) }

// FillFirstPrompts looks in the transcripts of unnamed sessions whose records have no first prompt,
// as those of earlier releases. It looks in only the first few, so that a large store lists as fast as ever.
func (s *Store) FillFirstPrompts(records []*Record) {
	looksLeft := 40
	for _, r := range records {
		if r.Name != "" || r.FirstPrompt != "" {
			continue
		}
		r.FirstPrompt = Gist(transcript.FirstPrompt(s.usualPath(r)))
		if r.FirstPrompt == "" {
			r.FirstPrompt = Gist(transcript.FirstPrompt(s.KeptPath(r)))
		}
		looksLeft--
		if looksLeft == 0 {
			return
		}
	}
}
