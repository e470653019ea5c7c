// Command perclst is the porcelain: named Claude Code sessions for scripts and people.
package main

import (
	"os"

	"perclst/lib/cli"
	"perclst/lib/fault"
)

func main() {
	os.Exit(cli.Run(func(log *fault.Log) error { return dispatch(os.Args, log) }))
}
