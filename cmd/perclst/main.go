// Command perclst is the porcelain: named Claude Code sessions for scripts and people.
package main

import (
	"os"

	"perclst/lib/cli"
)

func main() {
	os.Exit(cli.Run(func(log *cli.Log) error { return dispatch(os.Args, log) }))
}
