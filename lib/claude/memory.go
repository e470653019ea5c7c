package claude

import (
	"os"
	"path/filepath"

	"perclst/lib/disk"
	"perclst/lib/sandbox"
)

// memoryFiles are what claude reads of its own accord in a folder where the agent works, or reads a file.
var memoryFiles = []string{"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", ".claude/CLAUDE.md"}

// LeakingMemory returns a memory file in dir or above it that is a link to what the sandbox hides, or "".
// Claude follows such a link, and a command can make one.
func LeakingMemory(policy *sandbox.Policy, dir string) string {
	for dir = disk.Real(dir); policy.MayWrite(dir); dir = filepath.Dir(dir) {
		for _, name := range memoryFiles {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil && !policy.MayRead(path) {
				return path
			}
		}
		if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}
