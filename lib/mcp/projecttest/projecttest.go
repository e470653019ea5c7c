// Package projecttest makes projects for the tests of the MCP tools.
package projecttest

import (
	"os"
	"testing"
	"testing/fstest"

	"perclst/lib/disk"
	"perclst/lib/mcp/project"
)

// New returns a temporary project that holds these files, by their relative paths.
func New(t *testing.T, files map[string]string) project.Project {
	t.Helper()
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}
	root := disk.Real(t.TempDir())
	if err := os.CopyFS(root, tree); err != nil {
		t.Fatal(err)
	}
	return project.Project{Root: root, Dir: root, ConfigDir: root}
}
