package transcript

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/disk"
)

// Files lists a transcript's own file and all that belongs to it, relative to its folder. The transcript is last.
func Files(path string) []string {
	dir := filepath.Dir(path) + "/"
	var names []string
	_ = filepath.WalkDir(SideDir(path), func(file string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			names = append(names, strings.TrimPrefix(file, dir))
		}
		return nil // most sessions have no such folder
	})
	for _, file := range flatAgentsOf(path, filepath.Base(SideDir(path))) {
		names = append(names, filepath.Base(file))
	}
	return append(names, filepath.Base(path))
}

// Belongs reports whether name, as Files gives it, can be a file of this session.
func Belongs(name, sessionID string) bool {
	return fs.ValidPath(name) && (name == sessionID+Extension || strings.HasPrefix(name, sessionID+"/") || isAgentFile(name) && filepath.Base(name) == name)
}

// Difference is how two copies of a transcript compare, going by their records' uuids.
type Difference struct {
	OursHasMore, TheirsHasMore bool

	ours, theirs string
	extended     bool // theirs is ours, byte for byte, and perhaps more
	known        map[id]bool
}

// Compare reads two copies of a transcript, as far as it must.
func Compare(ours, theirs string) (*Difference, error) {
	d := &Difference{ours: ours, theirs: theirs}
	order, related, err := comparePrefix(ours, theirs)
	if err != nil || related {
		d.OursHasMore, d.TheirsHasMore, d.extended = order > 0, order < 0, order <= 0
		return d, err
	}
	if d.known, err = uuids(ours); err != nil {
		return nil, err
	}
	others, err := uuids(theirs)
	shared := 0
	for uuid := range others {
		if d.known[uuid] {
			shared++
		}
	}
	d.OursHasMore, d.TheirsHasMore = shared < len(d.known), shared < len(others)
	return d, err
}

// comparePrefix reports whether one file is the start of the other, and how their sizes compare.
func comparePrefix(a, b string) (order int, related bool, err error) {
	var files [2]*os.File
	var sizes [2]int64
	for i, path := range []string{a, b} {
		if files[i], err = os.Open(path); err != nil {
			return 0, false, err
		}
		defer files[i].Close()
		if sizes[i], err = files[i].Seek(0, io.SeekEnd); err != nil {
			return 0, false, err
		}
	}
	const step = 32 << 10
	x, y := make([]byte, step), make([]byte, step)
	for at, end := int64(0), min(sizes[0], sizes[1]); at < end; at += step {
		n := min(step, end-at)
		_, errA := files[0].ReadAt(x[:n], at)
		_, errB := files[1].ReadAt(y[:n], at)
		if err := errors.Join(errA, errB); err != nil || !bytes.Equal(x[:n], y[:n]) {
			return 0, false, err
		}
	}
	return cmp.Compare(sizes[0], sizes[1]), true, nil
}

func eachRecord(path string, use func(*line, *record) error) error {
	f, err := Open(path, nil)
	if err != nil {
		return err
	}
	defer f.Close()
	return scanAll(f, parseRecord, func(l *line, r *record) error {
		if l.err != nil {
			return nil
		}
		return use(l, r)
	})
}

func uuids(path string) (map[id]bool, error) {
	all := map[id]bool{}
	return all, eachRecord(path, func(_ *line, r *record) error {
		if r.kind != side {
			all[idOf(r.uuid)] = true
		}
		return nil
	})
}

// absorb gives our copy what only theirs has. Ours loses nothing.
func (d *Difference) absorb(live bool) error {
	switch {
	case d.extended && (d.TheirsHasMore || live && disk.SameDevice(d.ours, d.theirs)):
		return disk.Link(d.theirs, d.ours)
	case !d.TheirsHasMore:
		return nil
	}
	return disk.Replace(d.ours, func(w io.Writer) error {
		out := bufio.NewWriterSize(w, writeSize)
		err := eachRecord(d.ours, func(l *line, _ *record) error { return writeLine(out, l.bytes) })
		isNew := false // a side record goes with the record before it
		return cmp.Or(err, eachRecord(d.theirs, func(l *line, r *record) error {
			if r.kind != side {
				isNew = !d.known[idOf(r.uuid)]
			}
			if !isNew {
				return nil
			}
			return writeLine(out, l.bytes)
		}), out.Flush())
	})
}

// Likeness is how a transcript stands to its full copy.
type Likeness int

// The ways in which it can.
const (
	Lacking  Likeness = iota // it is gone, or the copy has records that it does not
	Whole                    // it is another file with every record, perhaps trimmed or redacted
	SameFile                 // the copy is a hard link to it
)

// Mirror adds the transcript at from and its files to the copy at to, which never loses anything by it.
// If from is live, so that claude may add to it, a file of the copy that is the same becomes a link to it.
func Mirror(from, to string, live bool) (likeness Likeness, err error) {
	for _, name := range Files(from) {
		if likeness, err = mirrorFile(filepath.Join(filepath.Dir(from), name), filepath.Join(filepath.Dir(to), name), live); err != nil {
			break
		}
	}
	return likeness, err // the transcript is last
}

func mirrorFile(theirs, ours string, live bool) (Likeness, error) {
	var err error
	switch {
	case disk.SameFile(ours, theirs):
		return SameFile, nil
	case !disk.Exists(ours):
		if err = disk.Link(theirs, ours); isAgentFile(filepath.Base(ours)) {
			flatAgents.Delete(filepath.Dir(ours))
		}
	case strings.HasSuffix(ours, Extension):
		var d *Difference
		if d, err = Compare(ours, theirs); err != nil {
			return Lacking, err
		}
		if err = d.absorb(live); d.OursHasMore {
			return Lacking, err
		}
	}
	if disk.SameFile(ours, theirs) {
		return SameFile, err
	}
	return Whole, err
}

// Reinstate puts back at to what is missing there of the full copy at from. A
// file that has every record stays, since its owner may have trimmed or redacted it.
func Reinstate(from, to string) error {
	for _, name := range Files(from) {
		full, theirs := filepath.Join(filepath.Dir(from), name), filepath.Join(filepath.Dir(to), name)
		lacking := !disk.Exists(theirs)
		if !lacking && strings.HasSuffix(name, Extension) && !disk.SameFile(full, theirs) {
			d, err := Compare(full, theirs)
			if err != nil {
				return err
			}
			lacking = d.OursHasMore && !d.TheirsHasMore
		}
		if lacking {
			if err := disk.Link(full, theirs); err != nil {
				return err
			}
		}
		_ = os.Chtimes(theirs, time.Time{}, time.Now()) // or claude may sweep it again as it starts
	}
	return nil
}
