package transcript

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
)

// Reinstate readies the transcript at to for a resume, from the fullest copy and the kept one.
func Reinstate(kept, fullest, to string) error {
	// A store that cannot be locked cannot be written either, and must not stop the resume.
	if lock, err := lockFolder(filepath.Dir(kept)); err == nil {
		defer lock.Close()
	}
	if fullest != to && fullest != kept {
		if err := PutBack(fullest, to); err != nil {
			return err
		}
	}
	if disk.Exists(kept) {
		if err := PutBack(kept, to); err != nil {
			return err
		}
	}
	for _, name := range Files(to) {
		touch(beside(to, name))
	}
	return placeSpilled(kept, to)
}

// touch keeps claude from sweeping a file again as it starts.
func touch(path string) {
	_ = os.Chtimes(path, time.Time{}, time.Now()) // the kept copy outlives it anyway
}

// PutBack gives the transcript at to what it lacks of the copy at from. A file
// that has every record stays, since its owner may have trimmed or redacted it.
func PutBack(from, to string) error {
	for _, name := range Files(from) {
		if err := putBackFile(beside(from, name), beside(to, name)); err != nil {
			return err
		}
	}
	return nil
}

func putBackFile(full, theirs string) error {
	if disk.Exists(theirs) {
		d, err := Compare(full, theirs)
		if err != nil || !d.OursHasMore {
			return err
		}
		if d.TheirsHasMore {
			return fault.Errorf(fault.Conflict,
				"%s and %s have gone on differently, and could not be joined", full, theirs)
		}
	}
	if err := copyFile(full, theirs); err != nil {
		return err
	}
	if !strings.HasSuffix(theirs, Extension) {
		return nil
	}
	return endLine(theirs)
}

// restoreSwept puts back the side files that are gone from a whole transcript: claude sweeps each by its own age.
func restoreSwept(kept, theirs string) error {
	names := Files(kept)
	for _, name := range names[:len(names)-1] {
		if disk.Exists(beside(theirs, name)) {
			continue
		}
		if err := copyFile(beside(kept, name), beside(theirs, name)); err != nil {
			return err
		}
	}
	return nil
}
