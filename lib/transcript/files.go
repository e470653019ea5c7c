package transcript

import (
	"io/fs"
	"path/filepath"
	"strings"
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
	flatAgent := isAgentFile(name) && filepath.Base(name) == name
	return fs.ValidPath(name) && (name == sessionID+Extension || strings.HasPrefix(name, sessionID+"/") || flatAgent)
}

// beside returns the path of a file that Files names, for the copy of the transcript at path.
func beside(path, name string) string { return filepath.Join(filepath.Dir(path), name) }
