package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"perclst/lib/disk"
)

// settingsNames are the files and folders, at any depth, that grant rights or name programs to run.
var settingsNames = []string{".git", ".claude", ".claude.json", ".mcp.json", ".perclst"}

// EditsWithin reports whether the request is an ordinary edit of a file in the workspace: claude asks only because
// edits need permission, and the file is nobody's settings. Nor is it in a private folder, unless the workspace is.
func (r PermissionRequest) EditsWithin(workspace string, private []string) bool {
	if !Writes(r.Tool) || r.OnceOnly || !r.routine {
		return false
	}
	named := FileOf(r.Tool, r.Input)
	// There are two ways to read ".." after a link, and claude trims spaces.
	if !filepath.IsAbs(named) || named != filepath.Clean(strings.TrimSpace(named)) {
		return false
	}
	target := disk.Real(named)
	holdsTarget := func(path string) bool {
		_, inside := disk.Within(disk.Real(path), target)
		return inside
	}
	for _, dir := range private {
		relative, holdsWorkspace := disk.Within(disk.Real(dir), workspace)
		if holdsTarget(dir) && (!holdsWorkspace || relative == ".") {
			return false
		}
	}
	return holdsTarget(workspace) && isOrdinaryFile(target) &&
		!namesSettings(workspace, named) && !namesSettings(workspace, target) &&
		!slices.ContainsFunc(settingsPaths(workspace), holdsTarget)
}

func namesSettings(workspace, path string) bool {
	if relative, inside := disk.Within(workspace, path); inside {
		path = relative
	}
	return slices.ContainsFunc(strings.Split(disk.Fold(path), "/"), func(name string) bool {
		return slices.Contains(settingsNames, name)
	})
}

// settingsPaths are where a run finds settings. Each may be a link to a file with an innocent name.
func settingsPaths(workspace string) []string {
	paths := []string{ConfigDir(), filepath.Join(ConfigDir(), "settings.json")}
	for _, file := range slices.Concat(settingsFiles(workspace), serverFiles(workspace), definitionFolders(workspace)) {
		paths = append(paths, file.path())
	}
	for _, name := range []string{".claude", ".git", ".git/config", ".git/hooks", ".perclst/config.json"} {
		paths = append(paths, filepath.Join(workspace, name))
	}
	return paths
}

// isOrdinaryFile reports whether writing to a resolved path changes that file alone. It may be new.
// A link that leads nowhere yet is not resolved, and a file with several names may have one outside.
func isOrdinaryFile(path string) bool {
	info, err := os.Lstat(path)
	if err == nil {
		stat, known := info.Sys().(*syscall.Stat_t)
		return info.Mode().IsRegular() && known && stat.Nlink == 1
	}
	for os.IsNotExist(err) {
		path = filepath.Dir(path)
		info, err = os.Lstat(path)
	}
	return err == nil && info.IsDir()
}
