package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/proc"
)

// ForProcess returns the policy as it applies to a script or a check, which may also read the given paths.
// Prepare must have been called. Such a process has no network, whatever Domains says.
func (p *Policy) ForProcess(readable ...string) *proc.Sandbox {
	return &proc.Sandbox{
		Writable: p.Writable,
		ReadOnly: slices.Concat(p.ReadOnly, p.linkedSettings()),
		Hidden:   p.Hidden,
		Visible:  slices.Concat(p.Visible, readable),
		Environ:  p.Environ(os.Environ()),
	}
}

// linkedSettings returns each link that stands for protected settings, and its target, which need not exist yet.
func (p *Policy) linkedSettings() []string {
	var candidates, paths []string
	for _, name := range settingsFiles {
		candidates = append(candidates, filepath.Join(p.Workspace, name), filepath.Join(p.dir, name))
	}
	if common := p.repository.common; common != "" {
		candidates = append(candidates, filepath.Join(common, "hooks"), filepath.Join(common, "config"))
	}
	for _, path := range candidates {
		if target, ok := follow(path); ok && target != path {
			paths = append(paths, path, target)
		}
	}
	return paths
}

// ReplaceableLink returns a link that stands for protected settings in a writable folder, or "".
// No mount protects a link itself.
func (p *Policy) ReplaceableLink() string {
	for _, path := range p.linkedSettings() {
		if _, err := os.Readlink(path); err == nil && p.MayWrite(filepath.Dir(path)) {
			return path
		}
	}
	return ""
}
