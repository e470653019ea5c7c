package workspace

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"time"

	"perclst/lib/cli"
	"perclst/lib/content"
	"perclst/lib/disk"
)

// newRecord describes the write. It takes over what an interrupted run of the same job did, so that one undo covers
// both.
func (w *Write) newRecord(interrupted *record) (*record, error) {
	r := &record{
		ID: newID(w.change), Root: w.change.Root, Time: time.Now(), home: w.home,
		Folders: folderPlan{Emptied: maps.Clone(w.folders.Emptied), Made: maps.Clone(w.folders.Made)},
		Saved:   map[string]span{}, Staged: map[string]string{},
	}
	position := map[string]int{}
	for i, s := range w.steps {
		r.Steps = append(r.Steps, s)
		position[s.Path] = i
		if !s.removes() {
			r.Staged[s.Path] = path.Join(w.nearestFolder(s.Path), stagedName(r.ID, i))
		}
	}
	if interrupted == nil {
		return r, nil
	}
	for _, earlier := range interrupted.Steps {
		if i, again := position[earlier.Path]; again {
			if sameBytes(r.Steps[i].Before, earlier.After) {
				r.Steps[i].Before = earlier.Before
			} else if !sameBytes(r.Steps[i].Before, earlier.Before) {
				w.overtaken = true
			}
			continue
		}
		spelled, err := w.tree.spelling(earlier.Path)
		if err != nil {
			return nil, err
		}
		found, err := w.tree.look(earlier.Path)
		if err != nil {
			return nil, err
		}
		if found != earlier.Before || spelled != earlier.Path {
			r.Steps = append(r.Steps, earlier)
		}
	}
	for folder := range interrupted.Folders.Made {
		delete(r.Folders.Emptied, folder)
	}
	for folder := range interrupted.Folders.Emptied {
		delete(r.Folders.Made, folder)
	}
	maps.Copy(r.Folders.Made, interrupted.Folders.Made)
	maps.Copy(r.Folders.Emptied, interrupted.Folders.Emptied)
	return r, nil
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
	return cli.Errorf(cli.Conflict, "someone else changed %s just now", name)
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
