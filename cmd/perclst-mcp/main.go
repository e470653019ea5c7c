// Command perclst-mcp serves perclst's tools to an agent, over MCP on stdio.
package main

import (
	"context"
	"os"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/mcp"
)

func main() {
	os.Exit(cli.Run(func(*fault.Log) error {
		var server mcp.Server
		command := cli.Command{
			Name: "perclst-mcp", Flags: &server,
			Summary: "Serve ts_test_strategist, ts_checker, knowledge_search and git_pending_changes over MCP on stdio",
		}
		if _, _, err := command.Parse(os.Args[1:]); err != nil {
			return err
		}
		return server.Serve(context.Background(), os.Stdin, os.Stdout)
	}))
}
