package claude

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/text"
)

const (
	maxProjectFile = 4 << 20
	maxUserState   = 256 << 20
)

// projectFile is a file or folder that claude loads, and the folder that it belongs to.
type projectFile struct{ folder, name string }

func (f projectFile) path() string { return filepath.Join(f.folder, f.name) }

// usersOwn reports whether the file is among the user's own settings, as when the project is the home directory.
func (f projectFile) usersOwn() bool {
	home, err := os.UserHomeDir()
	if err == nil && disk.SameFile(f.folder, home) {
		return true
	}
	return strings.HasPrefix(f.name, ".claude/") && disk.SameFile(filepath.Join(f.folder, ".claude"), ConfigDir())
}

// settingsFiles lists the project settings of a claude that starts in dir.
func settingsFiles(dir string) []projectFile {
	const local = ".claude/settings.local.json"
	files := []projectFile{{dir, ".claude/settings.json"}, {dir, local}}
	root := git.Checkout(dir)
	for _, folder := range text.Union([]string{root, git.MainCheckout(root)}) {
		if folder != dir {
			files = append(files, projectFile{folder, local})
		}
	}
	return files
}

// serverFiles lists where claude looks for MCP servers: in every folder above dir, even outside the repository.
func serverFiles(dir string) []projectFile {
	var files []projectFile
	for _, folder := range upwards(dir, "/") {
		files = append(files, projectFile{folder, ".mcp.json"})
	}
	return files
}

// definitionFolders lists the folders of agents, commands and skills. A linked
// worktree that lacks one gets that of the main checkout.
func definitionFolders(dir string) []projectFile {
	root, inRepository := git.Root(dir)
	if !inRepository {
		home, _ := os.UserHomeDir() // without one, the walk just goes further up
		root = disk.Real(home)
	}
	var folders []projectFile
	for _, name := range []string{".claude/agents", ".claude/commands", skillsFolder} {
		for _, folder := range upwards(dir, root) {
			folders = append(folders, projectFile{folder, name})
		}
		if main := git.MainCheckout(root); inRepository && main != root {
			folders = append(folders, projectFile{main, name})
		}
	}
	return folders
}

// upwards lists dir and the folders above it, as far as last or the root.
func upwards(dir, last string) []string {
	folders := []string{dir}
	for dir != last && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		folders = append(folders, dir)
	}
	return folders
}

// readProjectFile returns no text for a missing file. It opens only regular files,
// because a repository can link to a device or a pipe that never ends.
func readProjectFile(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return "", nil
	case err != nil:
		return "", err
	case info.IsDir(): // claude reads nothing from it either, and it is how a sandbox keeps the file from being made
		return "", nil
	case !info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	}
	return text.ReadFile(path, maxProjectFile)
}

func readProjectJSON(path string) (gjson.Result, error) {
	document, err := readProjectFile(path)
	if err != nil || strings.TrimSpace(document) == "" {
		return gjson.Result{}, err
	}
	if err := cli.CheckJSON(document); err != nil {
		return gjson.Result{}, err
	}
	return gjson.Parse(document), nil
}

// Trusts reports whether the user has accepted Claude Code's trust dialog for a project.
// As in claude -p, a worktree shares the answer of its main checkout, and a parent folder's does not count.
func Trusts(project string) bool {
	folder := os.Getenv("CLAUDE_CONFIG_DIR")
	if folder == "" {
		home, err := os.UserHomeDir()
		if err != nil {
			return false
		}
		folder = home
	}
	state, err := text.ReadFile(filepath.Join(folder, ".claude.json"), maxUserState)
	if err != nil {
		return false
	}
	roots := []string{project, git.MainCheckout(project)}
	for root, record := range gjson.Get(state, "projects").ForEach {
		if slices.Contains(roots, root.Str) && record.Get("hasTrustDialogAccepted").Type == gjson.True {
			return true
		}
	}
	return false
}

// Restrictions are the permission rules of a project that grant nothing.
type Restrictions struct {
	Deny []string `json:"deny,omitempty"`
	Ask  []string `json:"ask,omitempty"`
}

// ProjectRestrictions returns the rules that hold in dir, written so that they mean the same outside
// their files. If a file cannot be read, the rules of the others come with the error.
func ProjectRestrictions(dir string) (Restrictions, error) {
	var rules Restrictions
	var failures []error
	for _, file := range settingsFiles(dir) {
		settings, err := readProjectJSON(file.path())
		if err != nil {
			failures = append(failures, fault.Errorf(fault.InvalidConfig,
				"the deny rules of %s cannot be kept: %v", file.path(), err))
			continue
		}
		for _, base := range []string{dir, file.folder} {
			rules.Deny = text.Union(rules.Deny, anchored(settings.Get("permissions.deny"), base))
			rules.Ask = text.Union(rules.Ask, anchored(settings.Get("permissions.ask"), base))
		}
	}
	return rules, errors.Join(failures...)
}

// anchored makes absolute the paths with one leading slash, which start from the folder of their settings.
func anchored(list gjson.Result, base string) []string {
	fileTools := []string{"Read", "Edit", "Write", "MultiEdit", "NotebookEdit", "Glob", "Grep"}
	var rules []string
	for _, entry := range list.Array() {
		rule := entry.Str
		tool, rest, rooted := strings.Cut(rule, "(/")
		if rooted && slices.Contains(fileTools, tool) && !strings.HasPrefix(rest, "/") {
			rule = tool + "(" + folderPattern(base) + rest
		}
		if rule != "" {
			rules = append(rules, rule)
		}
	}
	return rules
}
