package content

import (
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"perclst/lib/git"
)

// State is a work tree's files at one moment. The zero value has no files.
type State struct {
	// ID is the object that lists the state's pages.
	ID string `json:"id"`

	seen *sighting // only in the process that captured it
}

// sighting is what a capture saw beyond the content.
type sighting struct {
	began   time.Time
	index   *index
	nodes   []*node
	entries []entry
}

// Reason is why a capture did not look at a path.
type Reason string

// The reasons.
const (
	Ignored    Reason = "ignored"
	Large      Reason = "large"
	Repository Reason = "repository" // a submodule, or another one inside the work tree
	Sparse     Reason = "sparse"     // tracked, and left out of the checkout
	Unreadable Reason = "unreadable"
	Own        Reason = "own" // perclst's or Claude Code's
)

// Unseen is a path of which a state knows nothing. A folder ends in a slash.
type Unseen struct {
	Path   string `json:"path"`
	Reason Reason `json:"reason"`
}

// entry is one path of a state. It has a version or a reason.
type entry struct {
	path    string
	version Version
	reason  Reason
	stamp   string // tells that a large file has changed
}

// pageSize is the mean number of entries in a page. Where a page ends depends on the path alone,
// so that two states share each page in which nothing changed.
const pageSize = 512

// save stores entries, which are sorted by path.
func (s *Store) save(entries []entry) (State, error) {
	var page, pages []byte
	for i, e := range entries {
		page = e.appendTo(page)
		if i < len(entries)-1 && crc32.ChecksumIEEE([]byte(e.path))%pageSize != 0 {
			continue
		}
		object, err := s.Add(page)
		if err != nil {
			return State{}, err
		}
		pages = append(pages, object+"\x00"...)
		page = page[:0]
	}
	id, err := s.Add(pages)
	return State{ID: id}, err
}

// appendTo writes "KIND MODE OBJECT PATH" or "REASON 0 STAMP PATH", and a NUL.
func (e entry) appendTo(page []byte) []byte {
	kind, object := string(e.version.Kind), e.version.Object
	if e.reason != "" {
		kind, object = string(e.reason), e.stamp
	}
	page = append(append(page, kind...), ' ')
	page = append(strconv.AppendUint(page, uint64(e.version.Mode), 8), ' ')
	page = append(append(page, object...), ' ')
	return append(append(page, e.path...), 0)
}

func parseEntry(line string) (entry, error) {
	fields := strings.SplitN(line, " ", 4)
	if len(fields) != 4 || fields[0] == "" || fields[3] == "" {
		return entry{}, fmt.Errorf("%q is no record of a file", line)
	}
	mode, err := strconv.ParseUint(fields[1], 8, 32)
	if err != nil {
		return entry{}, fmt.Errorf("%q is no record of a file: %w", line, err)
	}
	if kind := Kind(fields[0]); kind == File || kind == Link {
		return entry{path: fields[3], version: Version{kind, fs.FileMode(mode), fields[2]}}, nil
	}
	return entry{path: fields[3], reason: Reason(fields[0]), stamp: fields[2]}, nil
}

func (s *Store) pagesOf(state State) ([]string, error) {
	if state.ID == "" {
		return nil, nil
	}
	listing, err := s.readOwn(state.ID)
	return git.Fields(string(listing)), err
}

// entriesIn returns the entries of pages, in order.
func (s *Store) entriesIn(pages []string) ([]entry, error) {
	var entries []entry
	for _, page := range pages {
		listing, err := s.readOwn(page)
		if err != nil {
			return nil, err
		}
		for _, line := range git.Fields(string(listing)) {
			e, err := parseEntry(line)
			if err != nil {
				return nil, err
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

// Amend returns a state in which each edit's path holds its After.
func (s *Store) Amend(state State, edits []Edit) (State, error) {
	pages, err := s.pagesOf(state)
	if err != nil {
		return State{}, err
	}
	byPath, err := s.readApart(pages, nil)
	if err != nil {
		return State{}, err
	}
	for _, edit := range edits {
		if edit.After.Kind == Absent {
			delete(byPath, edit.Path)
		} else {
			byPath[edit.Path] = entry{path: edit.Path, version: edit.After}
		}
	}
	byName := func(a, b entry) int { return strings.Compare(a.path, b.path) }
	return s.save(slices.SortedFunc(maps.Values(byPath), byName))
}

// Unseen returns all that a state did not look at.
func (s *Store) Unseen(state State) ([]Unseen, error) {
	entries, err := s.allEntries(state)
	var unseen []Unseen
	for _, e := range entries {
		if e.reason != "" {
			unseen = append(unseen, Unseen{e.path, e.reason})
		}
	}
	return unseen, err
}

// allEntries lists a state by path. It need not read one that was just captured.
func (s *Store) allEntries(state State) ([]entry, error) {
	if state.seen != nil {
		return state.seen.entries, nil
	}
	pages, err := s.pagesOf(state)
	if err != nil {
		return nil, err
	}
	return s.entriesIn(pages)
}
