package history

import (
	"context"

	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/transcript"
)

// DiffOptions choose what a Diff holds.
type DiffOptions struct {
	// Turn is the index of one turn, or nil for all.
	Turn *int
	// Binary puts binary files in the patch, so that git apply takes all of it.
	Binary bool
}

// Diff is what some turns changed in the files.
type Diff struct {
	Files []snapshot.Change `json:"files"`
	Patch string            `json:"patch"`
}

// Diff returns what a session changed, and warns of what may be missing from that or not belong in it.
func (h History) Diff(
	ctx context.Context, record *session.Record, tree *transcript.Tree, options DiffOptions,
) (Diff, error) {
	oldest, newest := tree.Rewindable()-1, 0
	if turn := options.Turn; turn != nil {
		if *turn < 0 || *turn > oldest {
			err := fault.Errorf(fault.InvalidInput, "there is no turn %d: the valid range is 0 to %d", *turn, oldest)
			return Diff{}, err.WithHint("see: perclst rewind --list " + record.ShortID())
		}
		oldest, newest = *turn, *turn
	}
	effect, err := h.effectOf(ctx, record, tree, oldest, newest)
	if err != nil {
		return Diff{}, err
	}
	defer effect.Close()
	h.warnLarge(effect)
	if effect.Overlapped {
		h.Log.Warn("overlapped", "another run worked in the same tree meanwhile, so this may hold its changes too")
	} else if doubtful := effect.Doubtful(); len(doubtful) > 0 {
		h.Log.Warn("changed_by_others", "this may also hold what someone else changed in: %s", names(doubtful))
	}
	patch, err := effect.Patch(ctx, options.Binary)
	if err != nil {
		return Diff{}, err
	}
	return Diff{Files: effect.Changes(), Patch: patch}, nil
}
