package content

import (
	"maps"
	"slices"
	"strings"
)

// Difference is how two states differ. Both lists are sorted by path.
type Difference struct {
	Edits []Edit
	// Hidden are the paths that differ, of which one state or both know nothing.
	Hidden []Unseen
}

// Compare returns what changed. A file that only came into view or left it, as when it becomes ignored, is no edit.
func (s *Store) Compare(before, after State) (Difference, error) {
	beforePages, err := s.pagesOf(before)
	if err != nil {
		return Difference{}, err
	}
	afterPages, err := s.pagesOf(after)
	if err != nil {
		return Difference{}, err
	}
	// The shared pages do not matter: nothing is listed below a folder that both states did not look into.
	was, err := s.readApart(beforePages, afterPages)
	if err != nil {
		return Difference{}, err
	}
	is, err := s.readApart(afterPages, beforePages)
	if err != nil {
		return Difference{}, err
	}
	paths := slices.AppendSeq(slices.Collect(maps.Keys(was)), maps.Keys(is))
	paths = slices.DeleteFunc(paths, func(path string) bool { return was[path] == is[path] })
	slices.Sort(paths)
	var difference Difference
	for _, path := range slices.Compact(paths) {
		reason := is.hides(path)
		if reason == "" {
			reason = was.hides(path)
		}
		if reason != "" {
			difference.Hidden = append(difference.Hidden, Unseen{path, reason})
			continue
		}
		edit := Edit{Path: path, Before: was[path].version, After: is[path].version}
		difference.Edits = append(difference.Edits, edit)
	}
	return difference, nil
}

// listing is some entries of a state, by path.
type listing map[string]entry

// readApart reads the pages that are not among others.
func (s *Store) readApart(pages, others []string) (listing, error) {
	shared := map[string]bool{}
	for _, page := range others {
		shared[page] = true
	}
	apart := slices.DeleteFunc(slices.Clone(pages), func(page string) bool { return shared[page] })
	entries, err := s.entriesIn(apart)
	if err != nil {
		return nil, err
	}
	byPath := make(listing, len(entries))
	for _, e := range entries {
		byPath[e.path] = e
	}
	return byPath, nil
}

// hides returns why the state knows nothing of path, or "".
func (l listing) hides(path string) Reason {
	if e, listed := l[path]; listed {
		return e.reason
	}
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '/') {
		if reason := l[path[:end]+"/"].reason; reason != "" {
			return reason
		}
	}
	return ""
}
