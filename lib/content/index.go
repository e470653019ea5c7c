package content

import (
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/git"
)

// index is what git tracks in a work tree. It does not change once it is read.
type index struct {
	paths   map[string]git.Indexed
	folders map[string]bool // those that hold tracked paths
	skipped map[string]bool // the paths that git does not expect on disk

	// file is git's index, and stamp how it looked before it was read. file is "" if a change might not show in that.
	file  string
	stamp stamp
}

func readIndex(repo git.Repo) (*index, error) {
	file, err := repo.Path("index")
	if err != nil {
		return nil, err
	}
	in := &index{folders: map[string]bool{}, skipped: map[string]bool{}}
	now := time.Now()
	var stat unix.Stat_t
	if unix.Stat(file, &stat) == nil && stampOf(&stat).isOlderThan(now) {
		in.file = file
		in.stamp = stampOf(&stat)
	}
	in.paths, err = repo.Index()
	if err != nil {
		return nil, err
	}
	for path, indexed := range in.paths {
		for dir := parent(path); !in.folders[dir]; dir = parent(dir) {
			in.folders[dir] = true
		}
		if indexed.Skipped {
			in.skipped[path] = true
		}
	}
	return in, nil
}

// currentIndex returns the index that the state was captured with, or nil if git might now list another.
// In a sparse checkout, that also depends on which files are there.
func (s State) currentIndex() *index {
	if s.seen == nil {
		return nil
	}
	in := s.seen.index
	var stat unix.Stat_t
	if in.file == "" || len(in.skipped) > 0 || unix.Stat(in.file, &stat) != nil || stampOf(&stat) != in.stamp {
		return nil
	}
	return in
}
