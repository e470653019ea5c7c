// Package project is how the MCP tools reach files. It keeps the paths that a model gives inside one project.
package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/sandbox"
	"perclst/lib/text"
)

const maxManifestSize = 4 << 20

// Project is the folder that the tools work on.
type Project struct {
	Root      string
	Dir       string // where the agent works, and so where relative paths start
	ConfigDir string // where perclst's config is looked for
	// Policy is the agent's sandbox, which holds for the tools too. It is nil if there is none.
	Policy *sandbox.Policy
}

// Resolve returns a path from the model as an absolute one, if it leads to somewhere in the project.
func (p Project) Resolve(path string) (string, error) {
	absolute := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(p.Dir, path)
	}
	absolute = disk.Real(absolute)
	if _, inside := disk.Within(p.Root, absolute); !inside {
		return "", fmt.Errorf("%s is outside the project %s", path, p.Root)
	}
	if p.Policy != nil && !p.Policy.MayRead(absolute) {
		return "", fmt.Errorf("the sandbox does not let %s be read", path)
	}
	return absolute, nil
}

// Show returns a path as the model would write it.
func (p Project) Show(path string) string {
	relative, _ := disk.Within(p.Dir, path)
	return relative
}

// Read returns the text of a file in the project, if it has at most limit bytes.
func (p Project) Read(path string, limit int) (string, error) {
	resolved, err := p.Resolve(path)
	if err != nil {
		return "", err
	}
	content, err := p.readInside(resolved, limit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", p.Show(resolved), fs.ErrNotExist)
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", p.Show(resolved), err)
	}
	return content, nil
}

// readInside stays in the project even if a link has been put into the path since it was resolved.
func (p Project) readInside(resolved string, limit int) (string, error) {
	relative, _ := disk.Within(p.Root, resolved)
	file, err := os.OpenInRoot(p.Root, relative)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := text.Read(file, limit)
	return text.LF(content), err
}

// Nearest returns the closest folder, from dir up to the project's root, that has one of these files; or "".
func (p Project) Nearest(dir string, names ...string) (folder, name string) {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if disk.Exists(filepath.Join(dir, name)) {
				return dir, name
			}
		}
		if dir == p.Root || dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// Manifest is a package.json.
type Manifest struct {
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
	PackageManager  string            `json:"packageManager"`
}

// ManifestIn returns an empty manifest for a folder that has none.
func (p Project) ManifestIn(dir string) (m Manifest, err error) {
	path := filepath.Join(dir, "package.json")
	document, err := p.Read(path, maxManifestSize)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	}
	if err != nil {
		return m, err
	}
	err = cli.CheckJSON(document)
	if err == nil {
		err = json.Unmarshal([]byte(document), &m)
	}
	if err != nil {
		return m, fmt.Errorf("%s, %s", p.Show(path), cli.Explain(err))
	}
	return m, nil
}
