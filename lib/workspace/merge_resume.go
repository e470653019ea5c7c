package workspace

import (
	"io"
	"slices"

	"perclst/lib/content"
)

// lookPastOwnWrites has the joiner see the checkout as it was before earlier runs of the same merge wrote to it.
// A merge that was killed then comes to the same result again, where it would otherwise conflict with its own half.
func (j *joiner) lookPastOwnWrites(change Change) error {
	earlier, err := recordsOf(j.home, change)
	if err != nil {
		return err
	}
	for _, r := range slices.Backward(earlier) {
		for _, s := range r.Steps {
			if err := j.lookPast(r, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// lookPast takes back one step, in memory only. A path that someone has changed since stays as it is.
func (j *joiner) lookPast(r *record, s step) error {
	found, err := j.load(s.Path)
	if err != nil {
		return err
	}
	onlyMode := sameBytes(s.Before, s.After)
	if !sameBytes(found, s.After) || onlyMode && found != s.After {
		return nil
	}
	if s.Before.Kind != content.Absent {
		if err := j.keepSaved(r, s.Before.Object); err != nil {
			return err
		}
	}
	if _, known := j.written[s.Path]; !known {
		j.written[s.Path] = ownWrite{planned: s.After, onDisk: found}
	}
	j.edits[s.Path] = content.Edit{Path: s.Path, Before: s.Before, After: s.Before}
	return nil
}

// keepSaved copies a replaced version from its undo to the store, where gc may have removed it.
func (j *joiner) keepSaved(r *record, object string) error {
	saved, err := r.open(object)
	if err != nil {
		return err
	}
	defer saved.Close()
	data, err := io.ReadAll(saved)
	if err != nil {
		return err
	}
	_, err = j.store.Add(data)
	return err
}

// ownWrite is a path that an earlier run of the merge has written. The two versions can differ in their modes.
type ownWrite struct{ planned, onDisk content.Version }

// remaining returns what is left to do of a joined edit.
func (j *joiner) remaining(name string) content.Edit {
	edit := j.edits[name]
	own, written := j.written[name]
	if !written {
		return edit
	}
	edit.Before = own.onDisk
	if edit.After == own.planned {
		edit.After = own.onDisk
	}
	return edit
}
