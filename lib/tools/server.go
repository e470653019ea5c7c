// Package tools is perclst-mcp: the tools that the bundled procedures call.
package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/jsonline"
	"perclst/lib/text"
)

// Server works on the project that holds Dir.
type Server struct {
	ConfigDir string `long:"config-dir" value-name:"DIR" description:"take the config from this project, when working in a worktree of it"`

	dir, root string
}

// Serve answers MCP on stdin and stdout until they close.
func (s *Server) Serve(ctx context.Context) (err error) {
	if s.dir, err = config.WorkingDir(); err != nil {
		return err
	}
	s.root = git.Checkout(s.dir)
	server := mcp.NewServer(&mcp.Implementation{Name: "perclst", Version: cli.Version()}, nil)
	add(server, "ts_test_strategist", true, s.strategize,
		"Plan unit tests for a TypeScript or JavaScript file: each function's complexity, the modules to mock, the tests that exist, and where new ones go.")
	add(server, "ts_checker", false, s.check,
		"Run the project's lint, typecheck, build and test commands, and report each one's errors and warnings.")
	add(server, "knowledge_search", true, s.searchKnowledge,
		"Search the Markdown notes under knowledge/. Spaces or AND join terms, and OR joins groups.")
	add(server, "git_pending_changes", true, s.pendingChanges,
		"Show the staged, unstaged and untracked changes as one diff.")
	return server.Run(ctx, &mcp.StdioTransport{})
}

// add gives a tool no output schema: making one costs start-up time, and claude does not show it to the model.
func add[In, Out any](server *mcp.Server, name string, readOnly bool, work func(context.Context, In) (Out, error), description string) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly}}
	mcp.AddTool(server, tool, func(ctx context.Context, _ *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		out, err := work(ctx, in)
		if err != nil {
			return nil, nil, err
		}
		encoded, err := jsonline.Marshal(out)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(encoded)}}}, nil, err
	})
}

// resolve returns a path from the model as an absolute one, if it leads to somewhere in the project.
func (s *Server) resolve(path string) (string, error) {
	absolute := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		absolute = filepath.Join(s.dir, path)
	}
	absolute = disk.Real(absolute)
	if _, inside := disk.Within(s.root, absolute); !inside {
		return "", fmt.Errorf("%s is outside the project %s", path, s.root)
	}
	return absolute, nil
}

// show returns a path as the model would write it.
func (s *Server) show(path string) string {
	relative, _ := disk.Within(s.dir, path)
	return relative
}

func (s *Server) read(path string, limit int) (string, error) {
	resolved, err := s.resolve(path)
	if err != nil {
		return "", err
	}
	content, err := text.ReadFile(resolved, limit)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("%s: %w", s.show(resolved), fs.ErrNotExist)
	} else if err != nil {
		return "", fmt.Errorf("%s: %w", s.show(resolved), err)
	}
	return content, nil
}

// nearest returns the closest folder, from dir up to the project's root, that has one of these files; or "".
func (s *Server) nearest(dir string, names ...string) (folder, name string) {
	for ; ; dir = filepath.Dir(dir) {
		for _, name := range names {
			if disk.Exists(filepath.Join(dir, name)) {
				return dir, name
			}
		}
		if dir == s.root || dir == filepath.Dir(dir) {
			return "", ""
		}
	}
}

// manifest is a package.json.
type manifest struct {
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
	PackageManager  string            `json:"packageManager"`
}

// manifestIn returns an empty manifest for a folder that has none.
func (s *Server) manifestIn(dir string) (m manifest, err error) {
	path := filepath.Join(dir, "package.json")
	document, err := s.read(path, 4<<20)
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	if err := cmp.Or(cli.CheckJSON(document), json.Unmarshal([]byte(document), &m)); err != nil {
		return m, fmt.Errorf("%s, %s", s.show(path), cli.Explain(err))
	}
	return m, nil
}
