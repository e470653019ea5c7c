package snapshot

import "slices"

// Cover records that perclst added this prompt to the run, so that the run's snapshot covers its turn too.
// It saves at once, because the run may be killed.
func (r *Recorder) Cover(promptID string) error {
	r.turn.FollowUps = append(r.turn.FollowUps, promptID)
	return r.store.save(r.id, r.turn)
}

// Covers reports whether a later prompt belongs to the run of this snapshot, which is stored under id.
func (t Recording) Covers(id, later string) bool {
	return slices.Contains(t.FollowUps, later) || derived(id, later)
}

// derived recognises the follow-ups of stores that do not list them: their uuids differ in the last four digits.
func derived(first, later string) bool {
	const length, shared = 36, 32
	return len(first) == length && len(later) == length && first[:shared] == later[:shared]
}
