// Package mcp is perclst-mcp, the server of the tools that the bundled procedures call.
package mcp

import (
	"cmp"
	"context"
	"io"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/git"
	"perclst/lib/jsonline"
	"perclst/lib/mcp/check"
	"perclst/lib/mcp/code"
	"perclst/lib/mcp/knowledge"
	"perclst/lib/mcp/project"
)

// Server works on the project that holds the working directory.
//
//nolint:lll // a tag cannot be wrapped
type Server struct {
	ConfigDir string  `long:"config-dir" value-name:"DIR" description:"take the config from this project, when working in a worktree of it"`
	Sandbox   *string `long:"sandbox" value-name:"JSON" description:"confine the tools, with these grants, such as {}"`
	// PrintChanges is how the server runs git_pending_changes in a sandbox.
	PrintChanges bool `long:"print-changes" description:"print the answer of git_pending_changes, and exit"`
}

// Serve answers the MCP messages from in until it ends.
func (s *Server) Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	dir, err := config.WorkingDir()
	if err != nil {
		return err
	}
	p := project.Project{Root: git.Checkout(dir), Dir: dir, ConfigDir: cmp.Or(s.ConfigDir, dir)}
	if s.PrintChanges {
		return printChanges(ctx, p, out)
	}
	p.Policy, err = s.policyFor(ctx, dir)
	if err != nil {
		return err
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "perclst", Version: cli.Version()}, nil)
	add(server, p, code.PlanTests, tool{
		name: "ts_test_strategist", readOnly: true,
		description: "Plan unit tests for a TypeScript or JavaScript file: each function's complexity, " +
			"the modules to mock, the tests that exist, and where new ones go.",
	})
	add(server, p, check.Run, tool{
		name: "ts_checker",
		description: "Run the project's lint, typecheck, build and test commands, " +
			"and report each one's errors and warnings.",
	})
	add(server, p, knowledge.Search, tool{
		name: "knowledge_search", readOnly: true,
		description: "Search the Markdown notes under knowledge/. Spaces or AND join terms, and OR joins groups.",
	})
	add(server, p, pendingChanges, tool{
		name: "git_pending_changes", readOnly: true,
		description: "Show the staged, unstaged and untracked changes as one diff.",
	})
	return server.Run(ctx, newTransport(in, out))
}

// tool is what the model is told about a tool.
type tool struct {
	name, description string
	readOnly          bool
}

// toolFunc does a tool's work. The input schema is made from In, and Out is sent as JSON text.
type toolFunc[In, Out any] func(context.Context, project.Project, In) (Out, error)

// add registers a tool. It gets no output schema, because claude does not show one to the model.
func add[In, Out any](server *sdk.Server, p project.Project, work toolFunc[In, Out], t tool) {
	annotations := &sdk.ToolAnnotations{ReadOnlyHint: t.readOnly}
	listed := &sdk.Tool{Name: t.name, Description: t.description, Annotations: annotations}
	handle := func(ctx context.Context, _ *sdk.CallToolRequest, in In) (*sdk.CallToolResult, any, error) {
		out, err := work(ctx, p, in)
		if err != nil {
			return nil, nil, err
		}
		encoded, err := jsonline.Marshal(out)
		if err != nil {
			return nil, nil, err
		}
		return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(encoded)}}}, nil, nil
	}
	sdk.AddTool(server, listed, handle)
}
