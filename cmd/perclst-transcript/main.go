// Command perclst-transcript reads, filters and rewrites Claude Code transcripts. It never changes its input.
package main

import (
	"os"

	"perclst/lib/cli"
)

func main() {
	os.Exit(cli.Run(func(log *cli.Log) error { return serve(os.Args[1:], log) }))
}
