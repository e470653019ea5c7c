package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/pipeline"
	"perclst/lib/procedure"
	"perclst/lib/run"
	"perclst/lib/spawn"
	"perclst/lib/text"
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
		result := &spawn.Result{Content: "There is nothing to " + c.name + "."}
		result.End(nil)
		return a.report(result, "%s", result.Content)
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
		return cli.Errorf(cli.NotFound, "there is no %s", path)
	}
	return nil
}

func briefForge(a *app, args []string, o *run.Options) error {
	if err := mustExist(args[0]); err != nil {
		return err
	}
	plan, err := text.ReadFile(args[0], 1<<20)
	if err != nil {
		return cli.Errorf(cli.InvalidInput, "%s: %v", args[0], err)
	}
	a.Dir = a.Config.Project
	file := filepath.Join(a.Dir, "pipelines", strings.TrimSuffix(filepath.Base(args[0]), filepath.Ext(args[0]))+".json")
	if disk.Exists(file) {
		return cli.Errorf(cli.Conflict, "%s already exists", file).WithHint("move it away to forge it anew")
	}
	o.Data, o.Prompt = "The plan, from "+args[0]+":\n"+text.Fenced(plan), "Write the pipeline for this plan to "+strconv.Quote(file)
	o.Judge = func(*spawn.Result) error {
		if _, err := pipeline.Load(file, nil, a.Config, a.Log); err != nil {
			return cli.Errorf(cli.AgentFailed, "the agent wrote no valid pipeline: %v", err)
		}
		a.Log.Notice("forged", "Read %s, then run it with perclst run.", file)
		return nil
	}
	return nil
}

func briefCurate(a *app, _ []string, o *run.Options) error {
	a.Dir = a.Config.Project
	var drafts []string
	_ = fs.WalkDir(os.DirFS(a.Dir), "knowledge/draft", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && entry.Name()[0] != '.' {
			drafts = append(drafts, path)
		}
		return nil // no folder, no drafts
	})
	if drafts != nil {
		o.Prompt = fmt.Sprintf("File these drafts: %q", drafts)
	}
	o.Judge = func(*spawn.Result) (err error) {
		for _, draft := range drafts {
			if content, readErr := os.ReadFile(filepath.Join(a.Dir, draft)); readErr == nil && len(bytes.TrimSpace(content)) == 0 {
				err = cmp.Or(err, os.Remove(filepath.Join(a.Dir, draft)))
			} else if readErr == nil {
				a.Log.Warn("draft_left", "%s is still a draft", draft)
			}
		}
		return err
	}
	return nil
}
