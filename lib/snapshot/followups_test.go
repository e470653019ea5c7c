package snapshot

import "testing"

func TestWhichPromptsASnapshotCovers(t *testing.T) {
	const first = "11111111-1111-4111-8111-111111110000"
	const recorded = "22222222-2222-4222-8222-222222222222"
	turn := Recording{FollowUps: []string{recorded}}
	for later, want := range map[string]bool{
		recorded:                               true,
		"11111111-1111-4111-8111-111111110002": true,
		"33333333-3333-4333-8333-333333330001": false,
		"":                                     false,
	} {
		if got := turn.Covers(first, later); got != want {
			t.Errorf("Covers(%q) = %v, want %v", later, got, want)
		}
	}
}
