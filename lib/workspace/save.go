package workspace

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"time"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/fault"
)

func (w *Write) newRecord() *record {
	r := &record{
		ID: newID(w.change), Root: w.change.Root, Time: time.Now(), Steps: slices.Clone(w.steps),
		Folders: folderPlan{Emptied: maps.Clone(w.folders.Emptied), Made: maps.Clone(w.folders.Made)},
		Saved:   map[string]span{}, Staged: map[string]string{}, home: w.home,
		Merge: w.change.merges,
	}
	for disk.Exists(r.file("")) {
		r.ID = newID(w.change)
	}
	for i, s := range w.steps {
		if !s.removes() {
			r.Staged[s.Path] = path.Join(w.nearestFolder(s.Path), stagedName(r.ID, i))
		}
	}
	return r
}

// takeOver adds to a record what an interrupted run of the same job did, so that one undo covers both.
func (w *Write) takeOver(r, interrupted *record) error {
	position := map[string]int{}
	for i, s := range r.Steps {
		position[s.Path] = i
	}
	// The disk may spell a file that was written in another way than its step does.
	spelled, written := map[string]string{}, map[string]content.Version{}
	for _, earlier := range interrupted.Steps {
		file, err := w.tree.spelling(earlier.Path)
		if err != nil {
			return err
		}
		spelled[earlier.Path] = file
		if !earlier.removes() {
			written[file] = earlier.After
		}
	}
	for _, earlier := range interrupted.Steps {
		if i, again := position[earlier.Path]; again {
			found := r.Steps[i].Before
			if sameBytes(found, earlier.After) || sameBytes(found, written[earlier.Path]) {
				r.Steps[i].Before = earlier.Before
			} else if !sameBytes(found, earlier.Before) {
				w.overtaken = true
			}
			continue
		}
		found, err := w.tree.look(earlier.Path)
		if err != nil {
			return err
		}
		if found != earlier.Before || spelled[earlier.Path] != earlier.Path {
			r.Steps = append(r.Steps, earlier)
		}
	}
	w.takeOverFolders(r, interrupted)
	return nil
}

func (w *Write) takeOverFolders(r, interrupted *record) {
	for folder, mode := range interrupted.Folders.Made {
		delete(r.Folders.Emptied, folder)
		if _, stillToMake := w.folders.Made[folder]; stillToMake {
			w.folders.Made[folder] = mode // the folder that it got its mode from may be gone
		}
	}
	for folder := range interrupted.Folders.Emptied {
		delete(r.Folders.Made, folder)
	}
	maps.Copy(r.Folders.Made, interrupted.Folders.Made)
	maps.Copy(r.Folders.Emptied, interrupted.Folders.Emptied)
}

// save puts on the disk all that the record's steps replace, then the record, then its mark.
func (w *Write) save(r, interrupted *record) error {
	if err := os.Mkdir(r.file(""), disk.DirMode); err != nil {
		return err
	}
	err := disk.Replace(r.file(savedFile), func(file io.Writer) error {
		to := &countingWriter{to: bufio.NewWriter(file)}
		for _, s := range r.Steps {
			if _, saved := r.Saved[s.Before.Object]; saved || s.Before.Kind == content.Absent {
				continue
			}
			start := to.written
			if err := w.saveVersion(s, interrupted, to); err != nil {
				return err
			}
			r.Saved[s.Before.Object] = span{start, to.written - start}
		}
		return to.to.Flush()
	})
	if err != nil {
		return err
	}
	if err := checkpoint(); err != nil {
		return err
	}
	if err := r.store(); err != nil {
		return err
	}
	if err := checkpoint(); err != nil {
		return err
	}
	if err := disk.WriteFile(r.file(unfinishedFile), nil); err != nil {
		return err
	}
	return disk.Sync(r.file(""))
}

func (w *Write) saveVersion(s step, interrupted *record, to io.Writer) error {
	if err := checkpoint(); err != nil {
		return err
	}
	if interrupted != nil {
		if _, saved := interrupted.Saved[s.Before.Object]; saved {
			from, err := interrupted.open(s.Before.Object)
			if err != nil {
				return err
			}
			defer from.Close()
			_, err = io.Copy(to, from)
			return err
		}
	}
	found, err := w.tree.read(s.Path, to)
	if err != nil {
		return fmt.Errorf("save %s: %w", s.Path, err)
	}
	if found != s.Before {
		return changedMeanwhile(s.Path)
	}
	return nil
}

func changedMeanwhile(name string) error {
	return fault.Errorf(fault.Conflict, "someone else changed %s just now", name)
}

type countingWriter struct {
	to      *bufio.Writer
	written int64
}

func (c *countingWriter) Write(p []byte) (int, error) {
	n, err := c.to.Write(p)
	c.written += int64(n)
	return n, err
}
