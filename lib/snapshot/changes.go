package snapshot

import (
	"context"
	"io"
	"maps"
	"slices"

	"perclst/lib/content"
	"perclst/lib/fault"
)

// Change is what some turns did to one file.
type Change struct {
	Path   string `json:"path"`   // from the work tree's root
	Status string `json:"status"` // added, modified or deleted
	// Conflict says that someone else has changed it too.
	Conflict bool `json:"conflict,omitempty"`
	// Lines is set only by Stat, and not for a binary file.
	*content.Lines
}

// Effect is the net effect of some turns. Close it after use.
type Effect struct {
	Root string
	// Large are the changed files that it cannot speak for.
	Large []string
	// MovedIn are the files that may be the only copy of one that no snapshot holds. Reversed leaves them alone.
	MovedIn []string
	// Overlapped says that it may hold the changes of another run.
	Overlapped bool

	edits []content.Edit
	// onlyUnended are the files that are doubtful for no other reason than that the last turn has no end.
	onlyUnended map[string]bool
	// joined says that another run has come to the tree since that turn began.
	joined  bool
	content *content.Store
}

// Effect sums up turns, given oldest first.
func (s *Store) Effect(ctx context.Context, turns []Recording) (*Effect, error) {
	if len(turns) == 0 {
		return &Effect{}, nil
	}
	last := turns[len(turns)-1]
	if slices.ContainsFunc(turns, func(t Recording) bool { return t.Root != last.Root }) {
		return nil, fault.Errorf(fault.SnapshotNotFound, "these turns worked in different work trees")
	}
	objects, err := s.contentOf(last)
	if err != nil {
		return nil, err
	}
	effect := &Effect{Root: last.Root, content: objects, onlyUnended: map[string]bool{}}
	if err := s.sum(ctx, effect, turns); err != nil {
		effect.Close()
		return nil, err
	}
	return effect, nil
}

func (s *Store) contentOf(turn Recording) (*content.Store, error) {
	if turn.Origin == "" {
		return content.Open(s.home, turn.Root)
	}
	return content.OpenOrigin(s.home, turn.Origin)
}

func (s *Store) sum(ctx context.Context, effect *Effect, turns []Recording) error {
	byPath := map[string]content.Edit{}
	for i, turn := range turns {
		unended := turn.Open.ID != "" // then all that has changed since may be its doing, or not
		mayBeRunning := unended && i == len(turns)-1
		effect.joined = mayBeRunning && joinedSince(s.home, turn)
		var err error
		if turn.Before.Tree != "" {
			err = s.readTrees(ctx, effect.content, &turn)
		} else if unended {
			err = turn.compare(ctx, effect.content, turn.Records)
		}
		if err != nil {
			return err
		}
		effect.Large = append(effect.Large, turn.Large...)
		effect.Overlapped = effect.Overlapped || turn.Shared && len(turn.Edits) > 0
		for _, e := range turn.Edits {
			path := string(e.Path)
			net, known := byPath[path]
			if !known {
				net = content.Edit{Path: path, Before: e.Before, After: e.Before}
			}
			changedBetween := net.After.Kind != e.Before.Kind || net.After.Object != e.Before.Object
			doubtful := net.Doubtful || e.Doubtful || turn.Shared || changedBetween
			effect.onlyUnended[path] = mayBeRunning && !doubtful
			net.Doubtful = doubtful || unended
			net.After = e.After
			byPath[path] = net
			if e.MovedIn {
				effect.MovedIn = append(effect.MovedIn, path)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		if net := byPath[path]; net.Before != net.After {
			effect.edits = append(effect.edits, net)
		}
	}
	effect.MovedIn = followMoves(effect.MovedIn, turns)
	slices.Sort(effect.Large)
	effect.Large = slices.Compact(effect.Large)
	return nil
}

// followMoves adds the paths that later turns moved those files on to, and sorts them.
func followMoves(paths []string, turns []Recording) []string {
	precious := map[string]bool{}
	for _, path := range paths {
		precious[path] = true
	}
	for _, turn := range turns {
		gone := map[string]bool{}
		for _, e := range turn.Edits {
			if precious[string(e.Path)] && e.After.Kind == content.Absent {
				gone[e.Before.Object] = true
				delete(precious, string(e.Path))
			}
		}
		for _, e := range turn.Edits {
			if e.MovedIn || gone[e.After.Object] {
				precious[string(e.Path)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(precious))
}

// TakeAsRunning judges a last turn that has no end as one that is still going on, not one that was killed.
func (e *Effect) TakeAsRunning() {
	if e.joined {
		e.Overlapped = e.Overlapped || len(e.edits) > 0
		return
	}
	for i, edit := range e.edits {
		e.edits[i].Doubtful = edit.Doubtful && !e.onlyUnended[edit.Path]
	}
}

// Close lets gc remove the content that nothing holds.
func (e *Effect) Close() {
	if e.content != nil {
		e.content.Close()
	}
}

// Changes lists the changed files.
func (e *Effect) Changes() []Change {
	changes := []Change{}
	for _, edit := range e.edits {
		status := "modified"
		if edit.Before.Kind == content.Absent {
			status = "added"
		} else if edit.After.Kind == content.Absent {
			status = "deleted"
		}
		changes = append(changes, Change{Path: edit.Path, Status: status, Conflict: edit.Doubtful})
	}
	return changes
}

// Doubtful lists the files that someone else may have changed too.
func (e *Effect) Doubtful() (paths []string) {
	for _, edit := range e.edits {
		if edit.Doubtful {
			paths = append(paths, edit.Path)
		}
	}
	return paths
}

// Patch returns the changes as a diff. With binary, git apply takes all of it.
func (e *Effect) Patch(ctx context.Context, binary bool) (string, error) {
	if len(e.edits) == 0 {
		return "", nil
	}
	return e.content.Patch(ctx, e.edits, binary)
}

// Stat returns the changed files with their counts of lines, and git's chart of them for a screen of some width.
func (e *Effect) Stat(ctx context.Context, width int) (changes []Change, chart string, err error) {
	changes = e.Changes()
	if len(changes) == 0 {
		return changes, "", nil
	}
	counts, err := e.content.CountLines(ctx, e.edits)
	if err != nil {
		return nil, "", err
	}
	for i := range changes {
		changes[i].Lines = counts[changes[i].Path]
	}
	chart, err = e.content.Stat(ctx, e.edits, width)
	return changes, chart, err
}

// Narrow leaves only the files that git's pathspecs match, which were typed in dir.
func (e *Effect) Narrow(ctx context.Context, dir string, pathspecs []string) (err error) {
	if len(e.edits) > 0 {
		e.edits, err = e.content.Select(ctx, e.edits, dir, pathspecs)
	}
	return err
}

// Reversed returns the edits that put the files back, or an error if a version that they need is gone.
func (e *Effect) Reversed(ctx context.Context) ([]content.Edit, error) {
	var reversed []content.Edit
	for _, edit := range e.edits {
		if _, precious := slices.BinarySearch(e.MovedIn, edit.Path); !precious {
			edit.Before, edit.After = edit.After, edit.Before
			reversed = append(reversed, edit)
		}
	}
	if len(reversed) == 0 {
		return nil, nil
	}
	return reversed, e.content.Keep(ctx, reversed)
}

// Open returns the bytes of a version.
func (e *Effect) Open(object string) (io.ReadCloser, error) { return e.content.Open(object) }
