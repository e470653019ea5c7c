// Command perclst-transcript reads, filters and rewrites Claude Code transcripts. It never changes its input.
package main

import (
	"os"

	"perclst/lib/cli"
	"perclst/lib/fault"
)

func main() {
	os.Exit(cli.Run(func(log *fault.Log) error { return serve(os.Args[1:], log) }))
}
