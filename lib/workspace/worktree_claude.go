package workspace

import (
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/git"
)

// copyClaudeFiles adds the settings and instructions for Claude Code that were not copied because git ignores them.
// Without them an agent in a worktree would lack the project's rules, those that deny it something too.
func (w *Worktree) copyClaudeFiles(source git.Repo) error {
	var missing []string
	for _, name := range claude.WorkTreeFiles(source.Dir) {
		if _, err := os.Lstat(filepath.Join(w.Dir, name)); err != nil {
			missing = append(missing, name)
		}
	}
	ignored, err := source.Ignored(missing)
	if err != nil {
		return err
	}
	for name := range ignored {
		if err := w.copyOrLink(filepath.Join(source.Dir, name), name); err != nil {
			return err
		}
	}
	return nil
}

// copyOrLink neither reads nor writes through a link, which an agent may have pointed at what is closed to it.
func (w *Worktree) copyOrLink(from, name string) error {
	to := filepath.Join(w.Dir, name)
	if _, inside := disk.Within(disk.Real(w.Dir), disk.Real(filepath.Dir(to))); !inside {
		return nil
	}
	if _, err := os.Readlink(from); err != nil {
		return copyFile(from, to)
	}
	if err := os.MkdirAll(filepath.Dir(to), fs.ModePerm); err != nil {
		return err
	}
	return os.Symlink(disk.Real(from), to)
}
