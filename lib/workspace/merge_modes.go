package workspace

import (
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/content"
)

// takeMode returns the permissions of a file in the checkout once it has those that an edit changed. Any that open the
// file to more people are withheld and noted if the task may not have meant them, or if someone has closed it since.
func (w *Worktree) takeMode(ours fs.FileMode, edit content.Edit) fs.FileMode {
	before, after := edit.Before.Mode, edit.After.Mode
	if edit.Before.Kind != content.File {
		before = after&^0o111 | ours&0o111
	}
	gained, lost := after&^before, before&^after
	harmless := 0o700 | ours&0o044>>2 // those who may read it may come to run it
	opening := gained &^ harmless &^ ours
	closedMeanwhile := before&^ours&0o066 != 0
	if opening != 0 && (closedMeanwhile || !w.choseMode(edit)) {
		w.last.keptPrivate = append(w.last.keptPrivate, edit.Path)
		return ours&^lost | gained&harmless
	}
	return ours&^lost | gained
}

// choseMode reports whether an edit's mode can only come from a chmod. Git and editors save a file by making a new
// one, and so give even a private file the usual mode, which is also that of the worktree's .git file.
func (w *Worktree) choseMode(edit content.Edit) bool {
	usual, err := os.Lstat(filepath.Join(w.Dir, ".git"))
	if err != nil {
		return false
	}
	readAndWrite := edit.After.Mode &^ 0o111
	if readAndWrite != usual.Mode().Perm() && readAndWrite != plainFile {
		return true
	}
	return content.MadeBefore(filepath.Join(w.Dir, edit.Path), w.record.MadeAt)
}
