package history

import (
	"context"

	"perclst/lib/snapshot"
)

// DiffOptions choose what a Diff holds.
type DiffOptions struct {
	// Stat and NameOnly each leave out the patch. Width is that of Stat's chart.
	Stat, NameOnly bool
	Width          int
	// Binary puts binary files in the patch, so that git apply takes all of it.
	Binary bool
	// Paths are git's pathspecs, as typed in Dir. With none, all files count.
	Paths []string
	Dir   string
}

// Diff is what some work changed in the files.
type Diff struct {
	Files []snapshot.Change `json:"files"`
	Patch *string           `json:"patch,omitempty"`
	// Chart is what git diff --stat prints.
	Chart string `json:"-"`
}

// Diff returns what a session or a pipeline run changed, and warns of what may be missing from that or not belong
// in it. part is "", the number of a session's turn, or a run's task.
func (h History) Diff(ctx context.Context, subject Subject, part string, options DiffOptions) (Diff, error) {
	effect, err := h.effectOfSubject(ctx, subject, part)
	if err != nil {
		return Diff{}, err
	}
	defer effect.Close()
	if err := effect.Narrow(ctx, options.Dir, options.Paths); err != nil {
		return Diff{}, err
	}
	if subject.running() {
		effect.TakeAsRunning()
	}
	h.warnLarge(effect)
	if effect.Overlapped {
		h.Log.Warn("overlapped", "another run worked in the same tree meanwhile, so this may hold its changes too")
	} else if doubtful := effect.Doubtful(); len(doubtful) > 0 {
		h.Log.Warn("changed_by_others", "this may also hold what someone else changed in: %s", names(doubtful))
	}
	switch {
	case options.NameOnly:
		return Diff{Files: effect.Changes()}, nil
	case options.Stat:
		files, chart, err := effect.Stat(ctx, options.Width)
		return Diff{Files: files, Chart: chart}, err
	}
	patch, err := effect.Patch(ctx, options.Binary)
	return Diff{Files: effect.Changes(), Patch: &patch}, err
}
