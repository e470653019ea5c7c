package sandbox

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/proc"
)

// placeholders are the names that the sandbox keeps from being made. On Linux it does so with an empty file,
// which stands in the working directory while a command runs.
var placeholders = []string{
	".bash_profile", ".bashrc", ".gitconfig", ".gitmodules", ".idea", ".mcp.json", ".profile", ".ripgreprc",
	".vscode", ".zprofile", ".zshrc", ".claude", ".perclst",
}

// IsPlaceholder reports whether the file at path is one of the sandbox's: empty, read-only, and so named.
func IsPlaceholder(path string) bool {
	if !slices.Contains(placeholders, filepath.Base(path)) && filepath.Base(filepath.Dir(path)) != ".claude" {
		return false
	}
	info, err := os.Lstat(path)
	return err == nil && info.Size() == 0 && info.Mode().IsRegular() && info.Mode().Perm()&0o333 == 0
}

// HoldPlaces keeps a stand-in for each protected name that is missing, until Collect. Claude Code's own last for one
// command, so its end would lay the name open to a command of another agent's. Git also cannot work with them.
func (p *Policy) HoldPlaces() (err error) {
	p.release, err = (&proc.Sandbox{Writable: p.Writable, ReadOnly: p.places()}).HoldPlaces()
	return err
}

func (p *Policy) places() []string {
	places := slices.DeleteFunc(slices.Clone(p.ReadOnly), func(path string) bool {
		return !holds(p.Workspace, path) && !holds(cmp.Or(p.repository.common, p.Workspace), path)
	})
	// Inside, Claude Code's are devices, which fail grep -r and cp -r. The user's checkout is spared the clutter.
	if p.shielded {
		places = append(places, realPaths(p.dir, placeholders)...)
	}
	return places
}

// excludePlaceholders makes git in the sandbox ignore them, beside what the user ignores everywhere.
func (p *Policy) excludePlaceholders(repo git.Repo) error {
	user, _ := os.UserHomeDir() // New has checked it
	standard := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(user, ".config")), "git", "ignore")
	path, err := repo.Run("config", "--type=path", "--default="+standard, "core.excludesFile")
	if err != nil {
		return err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.Workspace, path)
	}
	var rules []string
	for _, name := range placeholders {
		rules = append(rules, p.rulesFor(name)...)
	}
	if p.MayRead(path) {
		ignored, _ := os.ReadFile(path) // git, too, does without one that it cannot read
		rules = append(rules, strings.TrimPrefix(string(ignored), "\uFEFF"))
	}
	excludes := filepath.Join(p.Own, gitExcludes)
	if err := refresh(excludes, strings.Join(rules, "\n")); err != nil {
		return err
	}
	return refresh(filepath.Join(p.Own, gitConfig), "[core]\n\texcludesFile = "+configValue(excludes)+"\n")
}

// rulesFor ignores name where a placeholder may stand, unless a real file has that name.
func (p *Policy) rulesFor(name string) []string {
	var rules []string
	for _, dir := range slices.Compact([]string{p.Workspace, p.dir}) {
		path := filepath.Join(dir, name)
		rule := strings.TrimPrefix(path, p.Workspace)
		if _, err := os.Lstat(path); err != nil || IsPlaceholder(path) {
			rules = append(rules, rule)
			continue
		}
		if name != ".claude" {
			continue
		}
		// Each version of Claude Code has more placeholders in this folder.
		rules = append(rules, rule+"/*")
		entries, _ := os.ReadDir(path) // then git finds nothing there either
		for _, entry := range entries {
			if !IsPlaceholder(filepath.Join(path, entry.Name())) {
				rules = append(rules, "!"+rule+"/"+entry.Name())
			}
		}
	}
	return rules
}

// stagingFolder is where Claude Code prepares its writes. It leaves the folder behind, empty.
const stagingFolder = ".claude/.cc-writes"

func (p *Policy) removePlaceholders() {
	_ = syscall.Rmdir(filepath.Join(p.dir, stagingFolder)) // one that is in use stays
	for _, dir := range []string{p.Workspace, p.dir, filepath.Join(p.dir, ".claude")} {
		names, _ := disk.Names(dir) // what cannot be listed has none that we could remove
		for _, name := range names {
			if path := filepath.Join(dir, name); IsPlaceholder(path) {
				_ = os.Remove(path) // if it stays, nothing takes it for work
			}
		}
	}
	for _, path := range p.places() {
		proc.RemovePlaceholder(path)
	}
}
