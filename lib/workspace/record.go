package workspace

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/gob"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
)

// The files of a record, in its folder under the home.
const (
	recordFile     = "record"
	savedFile      = "saved"
	unfinishedFile = "unfinished"
)

// record is the undo and the journal of one write. It is stored with gob, because JSON cannot hold every file name.
type record struct {
	ID      string
	Root    string
	Time    time.Time
	Steps   []step
	Folders folderPlan
	// Merge says that the write brought in the work of worktrees.
	Merge bool
	// Saved locates each Before in savedFile. One file for all of them needs one wait for the disk.
	Saved map[string]span
	// Staged has the temporary name in the tree of each path's new version.
	Staged map[string]string

	home home.Dir
}

type span struct{ Offset, Size int64 }

// An id starts with jobPrefix, so that a job finds its own records by their names.
var idPattern = regexp.MustCompile(`^[0-9a-f]{14}$`)

const prefixLength = 8

func jobPrefix(change Change) string {
	sum := sha256.Sum256([]byte(change.Root + "\x00" + change.Key))
	return hex.EncodeToString(sum[:])[:prefixLength]
}

func newID(change Change) string {
	var random [3]byte
	_, _ = rand.Read(random[:]) // it cannot fail
	return jobPrefix(change) + hex.EncodeToString(random[:])
}

// lockWriter keeps other writers away. One lock serves all trees, since one tree can lie inside another.
func lockWriter(home home.Dir) (*os.File, error) {
	return disk.Lock(filepath.Join(home.Undos(), "lock"))
}

func (r *record) file(name string) string { return filepath.Join(r.home.Undos(), r.ID, name) }

func (r *record) unfinished() bool { return disk.Exists(r.file(unfinishedFile)) }

func (r *record) store() error {
	return disk.Replace(r.file(recordFile), func(to io.Writer) error { return gob.NewEncoder(to).Encode(r) })
}

func (r *record) load() error {
	file, err := os.Open(r.file(recordFile))
	if err != nil {
		return err
	}
	defer file.Close()
	if err := gob.NewDecoder(file).Decode(r); err != nil {
		return fmt.Errorf("the undo in %s is damaged: %w", r.file(""), err)
	}
	return nil
}

func (r *record) open(object string) (io.ReadCloser, error) {
	file, err := os.Open(r.file(savedFile))
	if err != nil {
		return nil, err
	}
	saved := r.Saved[object]
	return struct {
		io.Reader
		io.Closer
	}{io.NewSectionReader(file, saved.Offset, saved.Size), file}, nil
}

// listRecords returns every record, not yet loaded.
func listRecords(home home.Dir) ([]*record, error) {
	entries, err := os.ReadDir(home.Undos())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var records []*record
	for _, entry := range entries {
		if idPattern.MatchString(entry.Name()) {
			records = append(records, &record{ID: entry.Name(), home: home})
		}
	}
	return records, nil
}

// loadRecords returns the records that wanted picks by their id or mark, oldest first.
func loadRecords(home home.Dir, wanted func(*record) bool) ([]*record, error) {
	listed, err := listRecords(home)
	if err != nil {
		return nil, err
	}
	var records []*record
	for _, r := range listed {
		if !wanted(r) {
			continue
		}
		err := r.load()
		if errors.Is(err, fs.ErrNotExist) {
			continue // its writer died while saving, before it touched the tree
		}
		if err != nil {
			return nil, err
		}
		records = append(records, r)
	}
	slices.SortFunc(records, func(a, b *record) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.ID, b.ID)) })
	return records, nil
}

func unfinishedIn(home home.Dir, root string) ([]*record, error) {
	records, err := loadRecords(home, (*record).unfinished)
	return slices.DeleteFunc(records, func(r *record) bool { return !disk.SamePath(r.Root, root) }), err
}

// recordsOf returns the earlier writes of a change's own job.
func recordsOf(home home.Dir, change Change) ([]*record, error) {
	prefix := jobPrefix(change)
	records, err := loadRecords(home, func(r *record) bool { return strings.HasPrefix(r.ID, prefix) })
	return slices.DeleteFunc(records, func(r *record) bool { return !disk.SamePath(r.Root, change.Root) }), err
}

// UndoCommand returns what a user types to undo a write.
func UndoCommand(id string) string { return "perclst restore --files " + id }

// Undoing returns the change that gives back what a write replaced, also when that write never ended.
func Undoing(home home.Dir, id string) (Change, error) {
	notFound := fault.Errorf(fault.SnapshotNotFound, "no files are saved under %q", id)
	if !idPattern.MatchString(id) {
		return Change{}, notFound
	}
	r := &record{ID: id, home: home}
	err := r.load()
	if errors.Is(err, fs.ErrNotExist) {
		return Change{}, notFound
	}
	if err != nil {
		return Change{}, err
	}
	change := Change{Root: r.Root, Key: "undo " + id, Open: r.open, undoes: r}
	for _, s := range r.Steps {
		change.Edits = append(change.Edits, content.Edit{Path: s.Path, Before: s.After, After: s.Before})
	}
	return change, nil
}

// Unfinished is a write that began and has not ended.
type Unfinished struct{ ID, Root string }

// UnfinishedWrites lists them for all trees, oldest first.
func UnfinishedWrites(home home.Dir) ([]Unfinished, error) {
	records, err := loadRecords(home, (*record).unfinished)
	var writes []Unfinished
	for _, r := range records {
		writes = append(writes, Unfinished{r.ID, r.Root})
	}
	return writes, err
}

// RemoveOldUndos removes the undos that are older than age, and returns the space that this frees.
func RemoveOldUndos(home home.Dir, age time.Duration) (int64, error) {
	if !disk.Exists(home.Undos()) {
		return 0, nil
	}
	lock, err := lockWriter(home)
	if err != nil {
		return 0, err
	}
	defer lock.Close()
	records, err := listRecords(home)
	if err != nil {
		return 0, err
	}
	var old []string
	for _, r := range records {
		info, err := os.Stat(r.file(""))
		if err != nil {
			return 0, err
		}
		if disk.Exists(r.file(recordFile)) && time.Since(info.ModTime()) < age {
			continue
		}
		if r.unfinished() {
			// A damaged record names no files, and the tree may be out of reach by now.
			_ = r.load()
			_ = r.removeStaged()
		}
		old = append(old, r.file(recordFile), r.file("")) // the record first, so that half an undo is none
	}
	return disk.Remove(old...)
}

func (r *record) sameJob(other *record) bool { return r.ID[:prefixLength] == other.ID[:prefixLength] }
