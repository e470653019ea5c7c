package workspace

import (
	"io/fs"

	"perclst/lib/content"
)

// modeFor returns the permissions that a path gets. A file keeps its own, but for the bits that the edit changes.
func (w *Write) modeFor(edit content.Edit, found content.Version) fs.FileMode {
	before, after := edit.Before.Mode&modeBits, edit.After.Mode&modeBits
	switch {
	case edit.After.Kind != content.File:
		return 0
	case found.Kind != content.File && after == 0 && w.change.undoes == nil:
		return plainFile
	case found.Kind != content.File:
		return after
	case edit.Before.Kind != content.File && w.change.undoes != nil:
		return after
	case w.change.undoes == nil && (after == 0 || before == 0 && edit.Before.Kind == content.File):
		return found.Mode // the edit does not know the modes
	case edit.Before.Kind != content.File:
		before = after&^0o111 | gitMode(found.Mode)&0o111
	}
	if found.Mode == before || found.Mode == after {
		return after
	}
	gained, lost := after&^before, before&^after
	for _, class := range []fs.FileMode{0o070, 0o007} {
		if found.Mode&class == 0 { // those who were shut out stay so
			gained &^= class
		}
	}
	return found.Mode&^lost | gained
}

// gitMode returns git's mode for a file with these permissions.
func gitMode(mode fs.FileMode) fs.FileMode {
	if mode&0o100 != 0 {
		return plainProgram
	}
	return plainFile
}
