package transcript

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
)

// Difference is how two copies of a file compare. Transcripts go by their records' uuids.
type Difference struct {
	OursHasMore, TheirsHasMore bool

	prefix       bool // one is the start of the other, byte for byte
	ours, theirs inventory
	shared       int // records
}

// inventory is the records of one copy.
type inventory struct {
	has    map[id]bool
	newest int64
}

// Fullest returns the copy of a transcript that has the most of its conversation, or "" if there are none.
// Of equals it is the first, and of two that went on differently the one that went on later.
// A copy that cannot be compared is passed over, and the error comes with the best of the rest.
func Fullest(copies []string) (string, error) {
	if len(copies) == 0 {
		return "", nil
	}
	fullest := copies[0]
	var failures error
	for _, path := range copies[1:] {
		d, err := compare(fullest, path, seams)
		if err != nil {
			failures = errors.Join(failures, err)
			if !HasConversation(fullest) {
				fullest = path
			}
			continue
		}
		if d.TheirsHasMore && (!d.OursHasMore || d.theirs.newest > d.ours.newest) {
			fullest = path
		}
	}
	return fullest, failures
}

// Compare reads two copies of a transcript, as far as it must to be sure.
func Compare(ours, theirs string) (*Difference, error) { return compare(ours, theirs, everyByte) }

// depth is how closely two files are looked at to see whether one is the start of the other.
type depth int

const (
	everyByte depth = iota
	seams           // a file that grew is known by its start and by the place where the other ends
)

func compare(ours, theirs string, how depth) (*Difference, error) {
	files, err := openPair(ours, theirs)
	if err != nil {
		return nil, err
	}
	defer files.close()
	d := new(Difference)
	if d.prefix, err = files.startAlike(how); err != nil {
		return nil, err
	}
	if d.prefix {
		d.OursHasMore = files.ourInfo.Size() > files.theirInfo.Size()
		d.TheirsHasMore = files.ourInfo.Size() < files.theirInfo.Size()
		return d, nil
	}
	if !strings.HasSuffix(ours, Extension) { // it has no records to go by
		return d, nil
	}
	if d.ours, err = inventoryOf(ours); err != nil {
		return nil, err
	}
	if d.theirs, err = inventoryOf(theirs); err != nil {
		return nil, err
	}
	for uuid := range d.theirs.has {
		if d.ours.has[uuid] {
			d.shared++
		}
	}
	d.OursHasMore = d.shared < len(d.ours.has)
	d.TheirsHasMore = d.shared < len(d.theirs.has)
	return d, nil
}

// pair is two open copies of a file, and how they were when they were opened.
type pair struct {
	ours, theirs       *os.File
	ourInfo, theirInfo fs.FileInfo
}

func openPair(ours, theirs string) (*pair, error) {
	p := new(pair)
	var err error
	if p.ours, p.ourInfo, err = openWithInfo(ours); err != nil {
		return nil, err
	}
	if p.theirs, p.theirInfo, err = openWithInfo(theirs); err != nil {
		p.ours.Close()
		return nil, err
	}
	return p, nil
}

func openWithInfo(path string) (*os.File, fs.FileInfo, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

func (p *pair) close() {
	p.ours.Close()
	p.theirs.Close()
}

// unchanged reports whether a file is as it was when it was copied: a copy takes its modification time.
func unchanged(ours, theirs fs.FileInfo) bool {
	return ours.Size() == theirs.Size() && ours.ModTime().Equal(theirs.ModTime())
}

// startAlike reports whether the shorter file is the start of the other.
func (p *pair) startAlike(how depth) (bool, error) {
	const step = 32 << 10
	if how == seams && unchanged(p.ourInfo, p.theirInfo) {
		return true, nil
	}
	skipMiddle := how == seams && p.ourInfo.Size() != p.theirInfo.Size()
	end := min(p.ourInfo.Size(), p.theirInfo.Size())
	ourPart, theirPart := make([]byte, step), make([]byte, step)
	for at := int64(0); at < end; at += step {
		if skipMiddle && at > 0 {
			at = max(at, end-step)
		}
		n := min(step, end-at)
		_, ourErr := p.ours.ReadAt(ourPart[:n], at)
		_, theirErr := p.theirs.ReadAt(theirPart[:n], at)
		err := errors.Join(ourErr, theirErr)
		if errors.Is(err, io.EOF) { // one was cut short just now
			return false, nil
		}
		if err != nil || !bytes.Equal(ourPart[:n], theirPart[:n]) {
			return false, err
		}
	}
	return true, nil
}

// eachRecord visits the good lines of a file.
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

func inventoryOf(path string) (inventory, error) {
	all := inventory{has: map[id]bool{}}
	err := eachRecord(path, func(_ *line, r *record) error {
		if r.kind != side {
			all.has[r.self] = true
			all.newest = max(all.newest, r.at)
		}
		return nil
	})
	return all, err
}
