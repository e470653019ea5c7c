// Command perclst-spawn runs one prompt on Claude Code: a request in, events out.
package main

import (
	"os"
	"syscall"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/spawn"
)

func main() {
	// The porcelain passes its run lock here. Tools that outlive the run must not keep it.
	syscall.CloseOnExec(3)
	os.Exit(cli.Run(func(log *fault.Log) error {
		command := cli.Command{
			Name:    "perclst-spawn",
			Summary: `Run the JSON request on stdin, such as {"prompt":"hi"}, and print one event a line`,
		}
		if _, _, err := command.Parse(os.Args[1:]); err != nil {
			return err
		}
		return spawn.Serve(os.Stdin, os.Stdout, log)
	}))
}
