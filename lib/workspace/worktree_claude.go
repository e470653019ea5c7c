package workspace

import (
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
		if err := copyFile(disk.Real(filepath.Join(source.Dir, name)), filepath.Join(w.Dir, name)); err != nil {
			return err
		}
	}
	return nil
}
