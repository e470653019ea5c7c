package main

import (
	"strings"

	"perclst/lib/cli"
	"perclst/lib/shortcut"
)

func shortcutCommands() []command {
	var all []command
	for _, s := range shortcut.All {
		all = append(all, command{
			name:    s.Name,
			group:   shortcuts,
			args:    strings.TrimSpace(s.Args + " [-- CLAUDE_ARG…]"),
			summary: s.Summary,
			new:     func() runner { return &shortcutCommand{shortcut: s} },
		})
	}
	return all
}

type shortcutCommand struct {
	Prompt string `short:"p" long:"prompt" value-name:"TEXT" description:"add an instruction"`
	agentFlags

	shortcut shortcut.Shortcut
}

func (c *shortcutCommand) run(a *app, args []string) error {
	own := cli.Command{Name: a.line.Name, Args: c.shortcut.Args}
	least, _ := own.Arity()
	split := max(a.dash, least)
	ownArgs, claudeArgs := args[:split], args[split:]
	if err := own.CheckCount(ownArgs); err != nil {
		return err
	}
	o, err := c.options(a, c.Prompt, claudeArgs)
	if err != nil {
		return err
	}
	if o.JSONSchema != nil && c.shortcut.Schema != nil {
		return a.line.Usagef("%s sets its own --json-schema", c.shortcut.Name)
	}
	plan, err := c.shortcut.Plan(a.Env, ownArgs, o)
	if err != nil {
		return err
	}
	if plan == nil {
		result := c.shortcut.NothingToDo()
		return a.report(result, "%s", result.Content)
	}
	if err := c.addInput(a, &plan.Options); err != nil {
		return err
	}
	return c.start(a, plan.Env, plan.Options)
}
