// Command perclst-tty asks one question on the terminal: a question in, a decision out.
package main

import (
	"os"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/tty/dialog"
)

func main() {
	os.Exit(cli.Run(func(*fault.Log) error {
		command := cli.Command{
			Name: "perclst-tty",
			Summary: `Ask on /dev/tty about the tool call on stdin, {"tool_name":…,"input":{…}}, ` +
				`and print the decision`,
		}
		if _, _, err := command.Parse(os.Args[1:]); err != nil {
			return err
		}
		return dialog.Serve(os.Stdin, os.Stdout)
	}))
}
