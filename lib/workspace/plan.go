// Package workspace knows the directories that agents work in, and holds the one writer that changes a user's files.
//
// The writer works in three stages. Plan compares a Change with the bytes on disk. Apply saves what it will replace
// and puts the new files beside the old ones, and only then renames and removes. The saved record is both the undo and
// the journal: it is marked unfinished until the last step is on the disk.
package workspace

import (
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/text"
)

// Change is what a job wants written.
type Change struct {
	// Root is the work tree.
	Root string
	// Key names the job, so that the same command finds the journal of its own interrupted write.
	Key string
	// Edits say what each path must hold on disk, and what it gets.
	Edits []content.Edit
	// Open gives the bytes of an After. Each reader is closed before the next is opened.
	Open func(object string) (io.ReadCloser, error)
	// Force saves and replaces a path that does not hold Before, or is Doubtful.
	Force bool

	undoes *record
	merges bool // the edits are the work of worktrees
}

// File is a path that a Write changes.
type File struct {
	Path string `json:"path"`
	// Status is what the write does: added, modified or deleted.
	Status string `json:"status"`
	// Conflict says that someone else may have changed it, or that something is in its way.
	Conflict bool `json:"conflict,omitempty"`
}

// Write is a Change that has been compared with the disk.
type Write struct {
	// Files leaves out the paths that already hold what they should.
	Files []File
	// Interrupted has the undo ids of the writes to this tree that never ended, oldest first. After Apply, those are
	// left that its undo does not cover.
	Interrupted []string

	home   home.Dir
	change Change
	// resumes is the job's own interrupted write, if it has one.
	resumes *record
	tree    *survey
	steps   []step
	folders folderPlan
	// changed are the conflicts that Force overrides, and blocked describes those that it does not.
	changed, blocked []string
	// overtaken says that a file which the job's interrupted write replaced has been edited since, and is replaced
	// again. What it first held is then only in the undo of that write.
	overtaken bool
}

// step is the change of one path, from exactly what is on disk.
type step struct {
	Path          string
	Before, After content.Version
}

func (s step) removes() bool { return s.After.Kind == content.Absent }

func (s step) status() string {
	switch {
	case s.removes():
		return "deleted"
	case s.Before.Kind == content.Absent:
		return "added"
	default:
		return "modified"
	}
}

// Plan compares a change with the disk. It writes nothing.
func Plan(home home.Dir, change Change) (*Write, error) {
	root, err := filepath.Abs(change.Root)
	if err != nil {
		return nil, err
	}
	change.Root = disk.Real(root)
	w := &Write{Files: []File{}, home: home, change: change}
	unfinished, err := unfinishedIn(home, change.Root)
	if err != nil {
		return nil, err
	}
	for _, r := range unfinished {
		w.Interrupted = append(w.Interrupted, r.ID)
		if strings.HasPrefix(r.ID, jobPrefix(change)) {
			w.resumes = r
		}
	}
	if err := w.plan(); err != nil {
		return nil, w.untouched(err)
	}
	return w, nil
}

func (w *Write) plan() error {
	if err := w.checkEdits(); err != nil {
		return err
	}
	tree, err := newSurvey(w.change)
	if err != nil {
		return err
	}
	w.tree = tree
	// On a disk that folds names, several edits can lead to one file.
	byFile := map[string][]content.Edit{}
	var files []string
	for _, edit := range w.change.Edits {
		file, err := w.tree.spelling(edit.Path)
		if err != nil {
			return err
		}
		if byFile[file] == nil {
			files = append(files, file)
		}
		byFile[file] = append(byFile[file], edit)
	}
	slices.Sort(files)
	for _, file := range files {
		if err := w.planFile(file, byFile[file]); err != nil {
			return err
		}
	}
	if err := w.checkCollisions(); err != nil {
		return err
	}
	return w.planFolders()
}

// planFile plans the edits that lead to one file, which is spelled as on the disk.
func (w *Write) planFile(file string, edits []content.Edit) error {
	found, err := w.tree.look(file)
	if err != nil {
		return err
	}
	if found.Kind == content.Absent && len(edits) > 1 { // no file ties them, as in the middle of a rename
		for i := range edits {
			if err := w.planFile(file, edits[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	}
	edit, ok := asOneEdit(edits)
	if !ok {
		w.block(file, oneFile, edits[0].Path, edits[1].Path)
		return nil
	}
	if found.Kind == special {
		w.block(file, "%s is neither a file nor a link", file)
		return nil
	}
	if w.tree.behindLink(file) && edit.After.Kind == content.Absent {
		w.block(file, "%s is behind a link", file)
		return nil
	}
	wanted := edit.After
	wanted.Mode = w.modeFor(edit, found)
	renames := len(edits) > 1 && edit.Path != file && wanted.Kind != content.Absent
	if found == wanted && !renames {
		return nil
	}
	conflict := !sameBytes(found, edit.Before) && !sameBytes(found, wanted) || edit.Doubtful
	if len(edits) == 1 && wanted.Kind == content.Absent && !sameCase(path.Base(file), path.Base(edit.Path)) {
		conflict = true // someone renamed it, and wants it under the new name
	}
	if conflict {
		w.changed = append(w.changed, file)
	}
	switch {
	case renames:
		w.add(step{Path: file, Before: found}, conflict)
		w.add(step{Path: edit.Path, After: wanted}, conflict)
	case found.Kind == content.Absent:
		w.add(step{Path: edit.Path, After: wanted}, conflict)
	default:
		w.add(step{Path: file, Before: found, After: wanted}, conflict)
	}
	return nil
}

// asOneEdit joins the edits of a file's several spellings, such as the two halves of a rename. Only one may write.
func asOneEdit(edits []content.Edit) (content.Edit, bool) {
	joined := edits[0]
	for _, edit := range edits[1:] {
		if edit.After.Kind != content.Absent {
			if joined.After.Kind != content.Absent {
				return joined, false
			}
			joined.Path, joined.After = edit.Path, edit.After
		}
		if joined.Before.Kind == content.Absent {
			joined.Before = edit.Before
		}
		joined.Doubtful = joined.Doubtful || edit.Doubtful
	}
	return joined, true
}

func sameBytes(a, b content.Version) bool { return a.Kind == b.Kind && a.Object == b.Object }

func sameCase(a, b string) bool { return norm.NFC.String(a) == norm.NFC.String(b) }

func (w *Write) add(s step, conflict bool) {
	w.steps = append(w.steps, s)
	w.Files = append(w.Files, File{Path: s.Path, Status: s.status(), Conflict: conflict})
}

// block notes a path for which no step can be planned.
func (w *Write) block(file, format string, args ...any) {
	w.blocked = append(w.blocked, fmt.Sprintf(format, args...))
	w.Files = append(w.Files, File{Path: file, Status: "modified", Conflict: true})
}

// Conflicts returns the error that Apply would refuse with, or nil.
func (w *Write) Conflicts() error {
	const longest = 1000
	switch {
	case w.blocked != nil:
		return w.untouched(fault.Errorf(fault.Conflict, "%s", text.Head(strings.Join(w.blocked, "; "), longest)))
	case w.changed != nil && !w.change.Force:
		files := text.Head(strings.Join(w.changed, ", "), longest)
		return w.untouched(fault.Errorf(fault.Conflict, "someone else may have changed %s", files))
	}
	return nil
}

// Forceable reports whether Force is all that it would take to overcome the conflicts.
func (w *Write) Forceable() bool { return w.changed != nil && w.blocked == nil }

// untouched adds the state of the tree to an error that came before this write changed anything.
func (w *Write) untouched(err error) error {
	if len(w.Interrupted) == 0 {
		return fmt.Errorf("%w; no file was changed", err)
	}
	latest := w.Interrupted[len(w.Interrupted)-1]
	return fmt.Errorf("%w; an interrupted write may have changed some files (to undo it: %s)", err, UndoCommand(latest))
}
