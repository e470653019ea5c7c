package bundle

import (
	"cmp"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/transcript"
)

// Outcome is what an import did with a session.
type Outcome string

// The outcomes.
const (
	Imported  Outcome = "imported"
	Updated   Outcome = "updated"
	Unchanged Outcome = "unchanged"
)

// Add stores one of the Records. If known is not nil, the store has the session
// already: it then only takes a longer continuation, and keeps its own settings.
func (b *Bundle) Add(store *session.Store, r, known *session.Record) (Outcome, error) {
	local := cmp.Or(known, r)
	if local.ClaudeSessionID != r.ClaudeSessionID {
		return "", diverged(local, r)
	}
	claim, err := store.Claim(local)
	if err != nil {
		return "", err
	}
	defer claim.Release()
	grew, err := b.receive(store, r, local)
	if err != nil {
		return "", err
	}
	if known == nil {
		return Imported, store.Create(r) // last: until then the files are no session
	}
	if !grew {
		return Unchanged, nil
	}
	_, err = store.Update(known.ID, func(stored *session.Record) {
		stored.Metadata.Status = r.Metadata.Status
		stored.Unstarted = false
	})
	return Updated, err
}

// receive adds the transcript of r to the kept copy of local, and reports whether it brought new records.
func (b *Bundle) receive(store *session.Store, r, local *session.Record) (grew bool, err error) {
	ours, arrived := store.Keep(local), b.transcript(r)
	if !disk.Exists(arrived) { // it was rewound to before its first prompt
		return false, nil
	}
	grew = true
	if ours != "" {
		difference, err := transcript.Compare(ours, arrived)
		if err != nil {
			return false, err
		}
		if difference.TheirsHasMore && difference.OursHasMore {
			return false, diverged(local, r)
		}
		grew = difference.TheirsHasMore
	}
	return grew, transcript.Receive(store.KeptPath(local), arrived)
}

func diverged(local, arrived *session.Record) error {
	const problem = "session %s has gone on differently here and in the bundle, so it was left alone"
	return fault.Errorf(fault.Conflict, problem, local.Title()).WithHint(
		"to have both, fork it where it was exported: perclst export $(perclst rewind " + arrived.ShortID() + " 0)")
}
