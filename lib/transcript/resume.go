package transcript

import (
	"path/filepath"
	"unicode/utf8"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/fault"
)

// PathIn returns the path of a session's transcript in a folder.
func PathIn(folder, id string) string { return filepath.Join(folder, id+Extension) }

// SessionID returns the id of the session whose transcript is at path.
func SessionID(path string) string { return filepath.Base(SideDir(path)) }

// ResumePath is where claude will look for a session that runs in dir, given its Copies. Old versions
// look only in the directory's own folder, whose name is sure unless the path is long or not ASCII.
func ResumePath(id, dir string, copies []string) string {
	dir = disk.Real(dir)
	nameIsSure := len(dir) <= 200 && utf8.RuneCountInString(dir) == len(dir)
	if nameIsSure || len(copies) == 0 {
		return PathFor(id, dir)
	}
	return copies[0]
}

// Missing is the error for a session, called title, whose conversation is nowhere to be found.
func Missing(title, id string) error {
	return fault.Errorf(fault.TranscriptNotFound, "session %q has no transcript: %s%s is not under %s",
		title, id, Extension, claude.ConfigDir())
}
