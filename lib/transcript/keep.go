package transcript

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perclst/lib/disk"
)

// lockFolder is held for each change to the kept copy in a folder.
func lockFolder(dir string) (*os.File, error) { return disk.Lock(filepath.Join(dir, ".lock")) }

// Keep adds to the copy at kept all that Claude Code's copies have, and returns the fullest of them all, or "".
// The kept copy never loses anything by it. The path is good even if there is an error.
func Keep(kept string, copies []string) (string, error) {
	var failures error
	anyLacking := false
	for _, path := range slices.Backward(copies) {
		lacking, err := mirror(path, kept)
		failures = errors.Join(failures, err)
		anyLacking = anyLacking || lacking
	}
	if len(copies) == 1 && !anyLacking && failures == nil {
		return copies[0], restoreSwept(kept, copies[0])
	}
	if disk.Exists(kept) {
		copies = append(slices.Clip(copies), kept)
	}
	fullest, err := Fullest(copies)
	failures = errors.Join(failures, err)
	if failures != nil || fullest == "" || fullest == kept {
		return fullest, failures
	}
	return fullest, restoreSwept(kept, fullest)
}

// Receive adds to the copy at kept a transcript that is about to be removed, and waits for the disk.
func Receive(kept, from string) error {
	if _, err := mirror(from, kept); err != nil {
		return err
	}
	for _, name := range Files(from) {
		if err := disk.Sync(beside(kept, name)); err != nil {
			return err
		}
	}
	return nil
}

// Unshare replaces the hard links in the folder of a kept copy with files of its own.
func Unshare(dir string) error {
	lock, err := lockFolder(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	return disk.Unshare(dir)
}

// mirror adds the transcript at from and its files to kept, and reports whether from lacks any of kept's records.
func mirror(from, kept string) (lacking bool, failures error) {
	for _, name := range Files(from) {
		theirs, ours := beside(from, name), beside(kept, name)
		lacking = false // the transcript comes last, so its answer stands
		if upToDate(ours, theirs) {
			continue
		}
		lock, err := lockFolder(filepath.Dir(kept))
		if err != nil {
			return true, err
		}
		lacking, err = mirrorFile(theirs, ours)
		lock.Close()
		failures = errors.Join(failures, err) // one bad side file must not cost the transcript
	}
	return lacking, failures
}

func upToDate(ours, theirs string) bool {
	ourInfo, err := os.Stat(ours)
	if err != nil || disk.Shared(ourInfo) {
		return false
	}
	theirInfo, err := os.Stat(theirs)
	return err == nil && unchanged(ourInfo, theirInfo)
}

func mirrorFile(theirs, ours string) (lacking bool, err error) {
	theirInfo, err := os.Stat(theirs)
	if errors.Is(err, fs.ErrNotExist) { // it was swept just now
		return true, nil
	}
	if err != nil {
		return true, err
	}
	if !disk.Exists(ours) {
		return false, copyFile(theirs, ours)
	}
	if err := disk.Unshare(ours); err != nil {
		return true, err
	}
	d, err := compare(ours, theirs, seams)
	if err != nil {
		return true, err
	}
	if d.TheirsHasMore {
		if err := absorb(ours, theirs, d); err != nil {
			return true, err
		}
	}
	if d.OursHasMore {
		return true, nil
	}
	return false, os.Chtimes(ours, time.Time{}, theirInfo.ModTime())
}

// copyFile copies one of the files that Files lists.
func copyFile(from, to string) error {
	if isAgentFile(filepath.Base(to)) {
		defer flatAgents.Delete(filepath.Dir(to))
	}
	return disk.Copy(from, to)
}

// absorb gives our copy what only theirs has.
func absorb(ours, theirs string, d *Difference) error {
	if d.prefix {
		return appendBytes(ours, theirs)
	}
	if d.OursHasMore && d.theirs.newest < d.ours.newest {
		return disk.Replace(ours, func(w io.Writer) error { return writeWithOlderBranch(w, ours, theirs, d) })
	}
	if err := endLine(ours); err != nil {
		return err
	}
	return disk.Append(ours, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, writeSize)
		if err := writeNewRecords(out, theirs, d); err != nil {
			return err
		}
		return out.Flush()
	})
}

// appendBytes copies the end of a file that has grown. A line that claude is
// still writing is copied as far as it goes, and the next call completes it.
func appendBytes(ours, theirs string) error {
	files, err := openPair(ours, theirs)
	if err != nil {
		return err
	}
	defer files.close()
	alike, err := files.startAlike(seams)
	if err != nil || !alike { // it was replaced just now; the next call compares it anew
		return err
	}
	if _, err := files.theirs.Seek(files.ourInfo.Size(), io.SeekStart); err != nil {
		return err
	}
	return disk.Append(ours, func(w io.Writer) error {
		_, err := io.Copy(w, files.theirs)
		return err
	})
}

// endLine closes a torn last line, which would otherwise spoil the record that comes after it.
func endLine(path string) error {
	if last := disk.Tail(path, 1); len(last) == 0 || last[0] == '\n' {
		return nil
	}
	return disk.Append(path, func(w io.Writer) error {
		_, err := io.WriteString(w, "\n")
		return err
	})
}

func writeNewRecords(out *bufio.Writer, theirs string, d *Difference) error {
	isNew := false // a side record goes with the record before it
	return eachRecord(theirs, func(l *line, r *record) error {
		if r.kind != side {
			isNew = !d.ours.has[r.self]
		}
		if !isNew {
			return nil
		}
		return writeLine(out, l.bytes)
	})
}

// writeWithOlderBranch writes our copy with their records before our own last ones.
// At the end of the file they would be the branch that resumes.
func writeWithOlderBranch(w io.Writer, ours, theirs string, d *Difference) error {
	sharedLeft := d.shared
	out := bufio.NewWriterSize(w, writeSize)
	inserted := false
	err := eachRecord(ours, func(l *line, r *record) error {
		switch {
		case r.kind == side || inserted:
		case d.theirs.has[r.self]:
			sharedLeft--
		case sharedLeft <= 0 || r.at == d.ours.newest:
			inserted = true
			if err := writeNewRecords(out, theirs, d); err != nil {
				return err
			}
		}
		return writeLine(out, l.bytes)
	})
	if err != nil {
		return err
	}
	if !inserted {
		if err := writeNewRecords(out, theirs, d); err != nil {
			return err
		}
	}
	return out.Flush()
}
