package main

import (
	"os"
	"strconv"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/procedure"
	"perclst/lib/run"
)

// shortcut is a command that is start with the procedure and the label of its own name.
type shortcut struct {
	name, args, summary string
	readOnly            bool
	// brief sets the prompt, and anything else that the job needs. It leaves the prompt empty if there is nothing to do.
	brief func(a *app, args []string, o *run.Options) error
}

func shortcuts() (all []command) {
	for _, s := range []shortcut{
		{"inspect", "OLD NEW", "Check the commits from OLD to NEW before a push; exit 1 on a critical finding", true, briefInspect},
		{"review", "[PATH]", "Review a path, or the pending changes", true, briefReview},
		{"survey", "QUERY…", "Find where the relevant code is, and what can be reused", true, briefWords("Survey the code for: ")},
		{"forge", "PLAN", "Write a pipeline that carries out a plan", false, briefForge},
		{"retrieve", "KEYWORD…", "Answer from the notes in knowledge/", true, briefWords("Keywords: ")},
		{"curate", "", "File the notes in knowledge/draft/ into knowledge/", false, briefCurate},
	} {
		all = append(all, command{s.name, strings.TrimSpace(s.args + " [-- CLAUDE_ARG…]"), s.summary, func() runner { return &shortcutCommand{shortcut: s} }})
	}
	return all
}

type shortcutCommand struct {
	shortcut `no-flag:"true"`
	Prompt   string `short:"p" long:"prompt" value-name:"TEXT" description:"add an instruction"`
	agentFlags
}

func (c *shortcutCommand) run(a *app, args []string) error {
	own := cli.Command{Name: a.line.Name, Args: c.args}
	least, _ := own.Arity()
	mine := max(a.dash, least)
	if err := own.CheckCount(args[:mine]); err != nil {
		return err
	}
	o, err := c.options(a, "", args[mine:])
	if err == nil {
		err = c.brief(a, args[:mine], &o)
	}
	if err != nil {
		return err
	}
	if o.Prompt == "" {
		result := &event.Result{Content: "There is nothing to " + c.name + "."}
		result.End(nil)
		return a.report(result, "%s", result.Content)
	}
	if err := c.addInput(a, &o); err != nil {
		return err
	}
	o.Prompt = strings.TrimSpace(o.Prompt + "\n\n" + c.Prompt)
	o.Procedure, o.Labels = c.name, config.Union([]string{c.name}, o.Labels)
	if c.readOnly {
		o.DisallowedTools = config.Union(o.DisallowedTools, []string{"Write", "Edit", "NotebookEdit"})
	}
	if p, err := procedure.Load(a.Config, c.name, a.Log); err == nil && o.AllowedTools != nil {
		o.Granted = p.AllowedTools // which the flag would replace, though the job needs them
	}
	return c.start(a, o)
}

func briefWords(lead string) func(*app, []string, *run.Options) error {
	return func(_ *app, args []string, o *run.Options) error {
		o.Prompt = lead + strings.Join(args, " ")
		return nil
	}
}

func briefReview(_ *app, args []string, o *run.Options) error {
	if o.Prompt = "Review the pending changes."; len(args) == 0 {
		return nil
	}
	o.Prompt = "Review this path: " + strconv.Quote(args[0])
	return mustExist(args[0])
}

func mustExist(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fault.Errorf(fault.NotFound, "there is no %s", path)
	}
	return nil
}
