package workspace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"perclst/lib/content"
	"perclst/lib/disk"
)

// checkCollisions finds the new files that would be one file, or a file and a folder, on a disk that folds names.
func (w *Write) checkCollisions() error {
	folds, err := w.tree.foldsNames()
	if err != nil || !folds {
		return err
	}
	written := map[string]string{}
	for _, s := range w.steps {
		if !s.removes() {
			written[disk.Fold(s.Path)] = s.Path
		}
	}
	for _, s := range w.steps {
		for _, name := range append(parents(s.Path), s.Path) {
			if other, taken := written[disk.Fold(name)]; taken && other != s.Path && !s.removes() {
				w.blocked = append(w.blocked, fmt.Sprintf(oneFile, name, other))
			}
		}
	}
	return nil
}

const oneFile = "%s and %s are one file on this disk"

// checkEdits refuses a change that no work tree could hold, or that reaches where the writer has no business.
func (w *Write) checkEdits() error {
	home, holdsHome := disk.Within(w.change.Root, string(w.home.Real()))
	written := map[string]bool{}
	for _, edit := range w.change.Edits {
		name := edit.Path
		_, repeated := written[name]
		switch {
		case name == "." || !filepath.IsLocal(name) || path.Clean(name) != name || strings.Contains(name, "\x00"):
			return fmt.Errorf("%q is not a path inside the work tree", name)
		case slices.ContainsFunc(strings.Split(name, "/"), isGitFolder):
			return fmt.Errorf("%q is among git's own files", name)
		case holdsHome && strings.HasPrefix(disk.Fold(name)+"/", disk.Fold(home)+"/"):
			return fmt.Errorf("%q is among perclst's own files", name)
		case repeated:
			return fmt.Errorf("the change names %q twice", name)
		}
		written[name] = edit.After.Kind != content.Absent
	}
	for _, edit := range w.change.Edits {
		for _, folder := range parents(edit.Path) {
			if written[edit.Path] && written[folder] {
				return fmt.Errorf("the change makes %q both a file and a folder", folder)
			}
		}
	}
	return nil
}

// isGitFolder also knows the spellings that a Mac's disk takes for .git, which may hold invisible characters.
func isGitFolder(name string) bool {
	visible := strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name)
	return strings.EqualFold(visible, ".git")
}
