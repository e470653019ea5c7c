// Package sandbox says what a confined agent or script may write, read and reach, and keeps the folder that holds
// its caches, temporary files and commits. The operating system does the confining.
package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/home"
)

// Policy is the sandbox of one workspace. Its paths are real and absolute, and need not exist.
// Where two lists cover a path, the longer entry decides.
type Policy struct {
	Workspace string
	// Own is the sandbox's folder in perclst's home. Temp and Bin are in it.
	Own, Temp string
	// Bin goes in front of PATH.
	Bin string

	Writable []string
	ReadOnly []string
	Hidden   []string
	// Visible may be read, although it is inside Hidden.
	Visible []string
	Domains []string
	// Env has the variables to set, as NAME=value, and Secrets the names of those to unset.
	Env     []string
	Secrets []string

	store      home.Dir
	dir        string // the working directory
	repository repository
	use        *os.File // locked from Prepare to Collect
	release    func()   // gives up what HoldPlaces made
	// shielded says that the workspace is a worktree of perclst's, from which the repository cannot be changed.
	shielded bool
}

// credentials are where programs keep logins and keys, in the user's home.
var credentials = []string{
	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".oci", ".okta", ".terraform.d", ".password-store",
	".netrc", ".git-credentials", ".npmrc", ".yarnrc.yml", ".pypirc", ".pgpass", ".my.cnf", ".vault-token",
	".terraformrc", ".bash_history", ".zsh_history", ".claude.json", ".claude.json.backup", ".codex", ".mozilla",
	".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".m2/settings.xml",
	".gradle/gradle.properties", ".cache/huggingface/token", ".local/share/keyrings",
	".config/gcloud", ".config/gh", ".config/glab-cli", ".config/hub", ".config/op", ".config/rclone",
	".config/anthropic", ".config/git/credentials", ".config/google-chrome", ".config/chromium",
	"Library/Keychains", "Library/Cookies",
}

// claudeExtensions are the parts of Claude Code's folder that an agent works with.
var claudeExtensions = []string{"CLAUDE.md", "agents", "commands", "plugins", "rules", "shell-snapshots", "skills"}

// settingsFiles, in a project, name programs that run outside the sandbox.
var settingsFiles = []string{".claude", ".perclst", ".mcp.json"}

// New returns the policy for work in dir. It changes nothing.
func New(store home.Dir, dir string, grants Grants) (*Policy, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return nil, fault.Errorf(fault.InvalidConfig, "the sandbox needs HOME, to know where credentials are")
	}
	user = disk.Real(user)
	dir = disk.Real(dir)
	workspace := git.Checkout(dir)
	if holds(workspace, user) { // a home that is kept in git
		workspace = dir
	}
	if holds(workspace, user) {
		return nil, fault.Errorf(fault.Usage, "a sandbox in %s could change all of your home folder", dir).
			WithHint("run it in a project's folder")
	}

	store = store.Real()
	own := folderOf(store, workspace)
	p := &Policy{
		Workspace: workspace, Own: own, Temp: filepath.Join(own, "tmp"), Bin: filepath.Join(own, "bin"),
		Domains: grants.AllowDomains, Secrets: secretNames(os.Environ()),
		store: store, dir: dir, repository: repositoryOf(workspace),
	}
	p.shielded = p.repository.linked() && (holds(store.Worktrees(), workspace) || holds(store.Workspaces(), workspace))
	p.Writable = slices.Concat([]string{workspace, p.Temp, p.cache()}, realPaths("", grants.AllowWrite))
	p.ReadOnly = slices.Concat(realPaths(workspace, settingsFiles), realPaths(dir, settingsFiles))
	p.Visible = append(realPaths(home.OfClaude(), claudeExtensions), workspace, own)
	p.addRepository()
	p.Hide(string(store), home.OfClaude())
	p.Hide(realPaths(user, credentials)...)
	p.Env = p.variables(user)
	slices.Sort(p.ReadOnly)
	p.ReadOnly = slices.Compact(p.ReadOnly)
	return p, nil
}

// Hide keeps paths from being read or changed.
func (p *Policy) Hide(paths ...string) {
	for _, path := range realPaths("", paths) {
		if p.MayWrite(path) {
			p.ReadOnly = append(p.ReadOnly, path)
		}
		if p.MayRead(path) {
			p.Hidden = append(p.Hidden, path)
		}
	}
}

// addRepository lets git commit, but not change which programs it runs.
func (p *Policy) addRepository() {
	r := p.repository
	if r.common == "" {
		return
	}
	if r.linked() {
		p.ReadOnly = append(p.ReadOnly, filepath.Join(p.Workspace, ".git"))
	}
	if p.shielded {
		p.Writable = append(p.Writable, filepath.Join(p.Own, privateGit))
		p.ReadOnly = append(p.ReadOnly, r.common)
		return
	}
	if !holds(p.Workspace, r.common) {
		p.Writable = append(p.Writable, r.common)
	}
	// Each of these holds a config or a hook, or tells git where to find one.
	names := []string{"commondir", "config.worktree", "modules"}
	p.ReadOnly = slices.Concat(p.ReadOnly, realPaths(r.own, names), realPaths(r.common, names),
		realPaths(r.common, []string{"config", "hooks"}))
	if r.linked() {
		p.ReadOnly = append(p.ReadOnly, filepath.Join(r.own, "gitdir"))
	}
	others, _ := filepath.Glob(filepath.Join(r.common, "worktrees", "*")) // the pattern is well formed
	p.ReadOnly = append(p.ReadOnly, slices.DeleteFunc(others, func(path string) bool { return path == r.own })...)
}

func (p *Policy) cache() string { return filepath.Join(p.Own, "cache") }

func folderOf(store home.Dir, workspace string) string {
	return filepath.Join(store.Sandboxes(), digest(workspace))
}

// digest is short, because the path of a socket in Temp may have only about 100 bytes.
func digest(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:8])
}

func realPaths(dir string, names []string) []string {
	var paths []string
	for _, name := range names {
		paths = append(paths, disk.Real(filepath.Join(dir, name)))
	}
	return paths
}

// holds reports whether path is dir, or inside it.
func holds(dir, path string) bool {
	_, within := disk.Within(dir, path)
	return within
}
