package claude

import (
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/disk"
)

// WorkTreeFiles lists the settings and instructions at root that claude reads from no other work tree. The rest, such
// as local settings and skills, it also takes from the main checkout. A link to a file counts, but none to a folder.
func WorkTreeFiles(root string) (names []string) {
	places := []string{"CLAUDE.md", "CLAUDE.local.md", ".mcp.json"}
	own := projectFile{root, ".claude/"}
	if info, err := os.Lstat(own.path()); err == nil && info.IsDir() && !own.usersOwn() {
		places = append(places, ".claude/CLAUDE.md", ".claude/settings.json", ".claude/rules", ".claude/hooks")
	}
	for _, place := range places {
		_ = filepath.WalkDir(filepath.Join(root, place), func(path string, _ fs.DirEntry, _ error) error {
			if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
				name, _ := disk.Within(root, path)
				names = append(names, name)
			}
			return nil // most projects lack most of them
		})
	}
	return names
}
