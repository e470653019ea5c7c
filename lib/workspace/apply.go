package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
)

// checkpoint comes before each effect of a write. Tests make it fail, or die.
var checkpoint = func() error { return nil }

// Apply makes the change, and returns the id of its undo. Call it also when Files is empty: an earlier run of the job
// may have been killed before it could give its id. The id is "" if there is nothing to undo. With an error, an id
// means that the tree is partly changed; the error then says how to go on.
func (w *Write) Apply() (undoID string, err error) {
	lock, err := lockWriter(w.home)
	if err != nil {
		return "", w.untouched(err)
	}
	defer lock.Close()
	if err := w.removeLeftovers(); err != nil {
		return "", w.untouched(err)
	}
	// The user or another writer may have been at work since the plan was made.
	current, err := Plan(w.home, w.change)
	if err != nil {
		return "", err
	}
	*w = *current
	if err := w.Conflicts(); err != nil {
		return "", err
	}
	earlier, err := recordsOf(w.home, w.change)
	if err != nil {
		return "", w.untouched(err)
	}
	r, err := w.prepare(earlier)
	if err != nil {
		return "", w.untouched(err)
	}
	if r == nil {
		return "", w.settle(nil)
	}
	if err := w.commit(r); err != nil {
		return r.ID, halfDone(r, errors.Join(err, r.removeStaged()))
	}
	if err := w.settle(append(earlier, r)); err != nil {
		return r.ID, halfDone(r, err)
	}
	return r.ID, nil
}

func halfDone(r *record, err error) error {
	const advice = "some files may have been changed: run the command again to finish, or undo it with"
	return fmt.Errorf("%w; %s: %s", err, advice, UndoCommand(r.ID))
}

func (w *Write) removeLeftovers() error {
	unfinished, err := unfinishedIn(w.home, w.change.Root)
	if err != nil {
		return err
	}
	for _, r := range unfinished {
		if err := r.removeStaged(); err != nil {
			return err
		}
	}
	return nil
}

// prepare does all that can be done without changing the user's files. It returns the record that undoes the job, if
// there is anything to undo.
func (w *Write) prepare(earlier []*record) (*record, error) {
	if len(w.steps) == 0 && len(w.folders.Made) == 0 && len(w.folders.Emptied) == 0 && w.resumes == nil {
		if len(earlier) == 0 {
			return nil, nil
		}
		return earlier[len(earlier)-1], nil
	}
	r := w.newRecord()
	if w.resumes != nil {
		if err := w.takeOver(r, w.resumes); err != nil {
			return nil, err
		}
	}
	if err := w.save(r, w.resumes); err != nil {
		return nil, errors.Join(err, r.discard())
	}
	if err := w.stage(r); err != nil {
		return nil, errors.Join(err, r.discard())
	}
	return r, nil
}

// discard takes back a write that has changed none of the user's files.
func (r *record) discard() error {
	if err := r.removeStaged(); err != nil {
		return err
	}
	_, err := disk.Remove(r.file(recordFile), r.file(""))
	return err
}

// commit changes the tree. Removals come first: they make room, and on a disk that folds names, removing the old
// spelling of a file after writing the new one would remove both.
func (w *Write) commit(r *record) error {
	for _, s := range w.steps {
		if !s.removes() {
			continue
		}
		if err := w.checkUnchanged(s); err != nil {
			return err
		}
		if err := unix.Unlink(w.tree.full(s.Path)); err != nil {
			return fmt.Errorf("remove %s: %w", s.Path, err)
		}
	}
	if err := w.removeFolders(); err != nil {
		return err
	}
	if err := w.makeFolders(); err != nil {
		return err
	}
	for _, s := range w.steps {
		if s.removes() {
			continue
		}
		if err := w.checkUnchanged(s); err != nil {
			return err
		}
		if err := unix.Rename(w.tree.full(r.Staged[s.Path]), w.tree.full(s.Path)); err != nil {
			return fmt.Errorf("write %s: %w", s.Path, err)
		}
	}
	return w.syncFolders()
}

// checkUnchanged looks at a path once more, as late as can be: what it holds must be what was saved.
func (w *Write) checkUnchanged(s step) error {
	if err := checkpoint(); err != nil {
		return err
	}
	found, err := w.tree.look(s.Path)
	if err != nil {
		return err
	}
	if found != s.Before || w.tree.obstacle(s.Path) != "" {
		return changedMeanwhile(s.Path)
	}
	return nil
}

func (w *Write) removeFolders() error {
	for _, folder := range slices.Backward(slices.Sorted(maps.Keys(w.folders.Emptied))) {
		if err := checkpoint(); err != nil {
			return err
		}
		// One that is not empty stays. If a file needs its place, writing that file fails.
		_ = unix.Rmdir(w.tree.full(folder))
	}
	return nil
}

func (w *Write) makeFolders() error {
	for _, folder := range slices.Sorted(maps.Keys(w.folders.Made)) {
		if err := checkpoint(); err != nil {
			return err
		}
		if w.tree.obstacle(folder) != "" {
			return changedMeanwhile(folder)
		}
		err := makeFolder(w.tree.full(folder), w.folders.Made[folder])
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

func makeFolder(full string, mode fs.FileMode) error {
	if mode == 0 {
		return os.Mkdir(full, fs.ModePerm)
	}
	if err := os.Mkdir(full, mode.Perm()); err != nil {
		return err
	}
	return os.Chmod(full, mode)
}

// syncFolders waits until the new names are on the disk, since the caller may go on to delete the only other copy.
func (w *Write) syncFolders() error {
	if err := checkpoint(); err != nil {
		return err
	}
	if len(w.steps) >= manyFiles {
		return syncDisk(w.tree.root)
	}
	folders := map[string]fs.FileMode{".": 0}
	for _, s := range w.steps {
		addParents(folders, s.Path)
	}
	for folder := range folders {
		if !w.tree.isFolder(folder) {
			continue
		}
		dir, err := os.Open(w.tree.full(folder))
		if err != nil {
			return err
		}
		err = unix.Fsync(int(dir.Fd()))
		dir.Close()
		if err != nil && !errors.Is(err, syscall.EINVAL) { // some file systems cannot sync a folder
			return fmt.Errorf("sync %s: %w", folder, err)
		}
	}
	return nil
}

// settle takes the mark off the job's records, and off that of the write that it has undone. The newest goes last,
// because it covers the others.
func (w *Write) settle(records []*record) error {
	if undone := w.change.undoes; undone != nil {
		attempts, err := loadRecords(w.home, func(r *record) bool { return r.sameJob(undone) && r.unfinished() })
		if err != nil {
			return err
		}
		attempts = slices.DeleteFunc(attempts, func(r *record) bool { return r.Time.After(undone.Time) })
		records = append(attempts, records...)
	}
	for _, r := range records {
		if !r.unfinished() {
			continue
		}
		if err := checkpoint(); err != nil {
			return err
		}
		if err := os.Remove(r.file(unfinishedFile)); err != nil {
			return err
		}
		if !w.overtaken {
			w.Interrupted = slices.DeleteFunc(w.Interrupted, func(id string) bool { return id == r.ID })
		}
	}
	return checkpoint()
}
