// Command perclst-hook is a Claude Code hook that injects skills: hook JSON in, hook JSON out.
package main

import (
	"os"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/skill"
)

func main() {
	os.Exit(cli.Run(func(log *fault.Log) error {
		var hook skill.Hook
		command := cli.Command{
			Name: "perclst-hook", Flags: &hook,
			Summary: "Answer the Claude Code hook event on stdin with the skills for the file that it touches",
		}
		_, _, err := command.Parse(os.Args[1:])
		if err == nil {
			err = hook.Serve(os.Stdin, os.Stdout, log)
		}
		if fault.Is(err, fault.Usage) || fault.Is(err, fault.InvalidInput) {
			failure := fault.AsError(err)
			failure.Exit = 1 // Claude Code reads 2 as "block the call"
			return failure
		}
		return err
	}))
}
