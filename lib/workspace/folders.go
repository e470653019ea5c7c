package workspace

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
)

// folderPlan is what a write does to folders, with their modes. A mode of 0 follows the umask.
type folderPlan struct {
	// Emptied are removed if nothing is left in them.
	Emptied map[string]fs.FileMode
	Made    map[string]fs.FileMode
}

// planFolders finds the folders that come and go, and all that is in the way of a step.
func (w *Write) planFolders() error {
	w.folders = folderPlan{Emptied: map[string]fs.FileMode{}, Made: map[string]fs.FileMode{}}
	removed := map[string]bool{}
	needed := map[string]fs.FileMode{}
	for _, s := range w.steps {
		if s.removes() {
			removed[s.Path] = true
		} else {
			addParents(needed, s.Path)
		}
	}
	if err := w.planEmptied(removed, needed); err != nil {
		return err
	}
	for folder, mode := range needed {
		if err := w.planNeeded(folder, mode); err != nil {
			return err
		}
	}
	obstructed := map[string]bool{}
	for _, s := range w.steps {
		reason, err := w.makeRoom(s, removed)
		if err != nil {
			return err
		}
		if reason != "" {
			obstructed[s.Path] = true
			w.blocked = append(w.blocked, fmt.Sprintf("%s cannot be %s while %s", s.Path, s.status(), reason))
		}
	}
	for i, file := range w.Files {
		w.Files[i].Conflict = file.Conflict || obstructed[file.Path]
	}
	return nil
}

// planEmptied picks the folders that may go: those above a removed file, as git does. An undo takes away just those
// that its write made, and adds to needed those that it removed.
func (w *Write) planEmptied(removed map[string]bool, needed map[string]fs.FileMode) error {
	candidates := map[string]fs.FileMode{}
	if undone := w.change.undoes; undone != nil {
		candidates = undone.Folders.Made
		for folder, mode := range undone.Folders.Emptied {
			if obstacle := w.tree.obstacle(folder + "/"); obstacle == "" || removed[obstacle] {
				needed[folder] = mode
			}
		}
		for _, folder := range slices.Collect(maps.Keys(needed)) {
			addParents(needed, folder)
		}
	} else {
		if w.resumes != nil {
			maps.Copy(candidates, w.resumes.Folders.Emptied)
		}
		for file := range removed {
			addParents(candidates, file)
		}
	}
	for folder := range candidates {
		if _, stays := needed[folder]; stays {
			continue
		}
		spelled, err := w.tree.spelling(folder)
		if err != nil {
			return err
		}
		// A shell is lost when its working directory goes.
		if spelled != folder || !w.tree.isFolder(folder) || disk.SameFile(".", w.tree.full(folder)) {
			continue
		}
		info, err := os.Lstat(w.tree.full(folder))
		if err != nil {
			return err
		}
		w.folders.Emptied[folder] = info.Mode() & modeBits
	}
	return nil
}

func addParents(folders map[string]fs.FileMode, name string) {
	for _, folder := range parents(name) {
		if _, known := folders[folder]; !known {
			folders[folder] = 0
		}
	}
}

// planNeeded plans to make a folder that is not there, or that goes and comes back in another spelling.
func (w *Write) planNeeded(folder string, mode fs.FileMode) error {
	spelled, err := w.tree.spelling(folder)
	if err != nil {
		return err
	}
	if oldMode, goes := w.folders.Emptied[spelled]; goes {
		w.folders.Made[folder] = oldMode
	} else if !w.tree.isFolder(spelled) {
		w.folders.Made[folder] = mode
	}
	return nil
}

// makeRoom plans to remove a folder that stands in a file's place, or says what is in the way of a step. Not even Force
// replaces what the change does not name.
func (w *Write) makeRoom(s step, removed map[string]bool) (reason string, err error) {
	file, err := w.tree.spelling(s.Path)
	if err != nil {
		return "", err
	}
	if obstacle := w.tree.obstacle(file); obstacle != "" && !removed[obstacle] {
		return obstacle + " is there", nil
	}
	if folder := w.nearestFolder(s.Path); unix.Access(w.tree.full(folder), unix.W_OK) != nil {
		return fmt.Sprintf("the folder %s is read-only", w.tree.full(folder)), nil
	}
	if s.removes() || !w.tree.isFolder(file) {
		return "", nil
	}
	err = filepath.Walk(w.tree.full(file), func(full string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(w.tree.root, full)
		if err != nil {
			return err
		}
		switch {
		case info.IsDir() && !isGitFolder(info.Name()):
			w.folders.Emptied[name] = info.Mode() & modeBits
		case !removed[name] && !isStaged(name):
			reason = name + " is there"
			return filepath.SkipAll
		}
		return nil
	})
	return reason, err
}

// nearestFolder returns the innermost folder above a path that the write does not have to make.
func (w *Write) nearestFolder(name string) string {
	for _, folder := range parents(name) {
		if _, made := w.folders.Made[folder]; made {
			return path.Dir(folder)
		}
	}
	return path.Dir(name)
}
