package main

import (
	"bytes"
	"io"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/pipeline/engine"
	"perclst/lib/procedure"
	"perclst/lib/render"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/share"
)

type completionCommand struct{ output }

func (c *completionCommand) run(a *app, args []string) error {
	script, err := share.Files.ReadFile("completion/perclst." + args[0])
	if err != nil {
		return a.line.Usagef("there is no completion for %q", args[0])
	}
	if len(args) == 1 {
		return a.report(string(script), "%s", bytes.TrimSpace(script))
	}
	a.Log.Out = io.Discard // a warning would land in the middle of the line being typed
	before, partial := args[1:len(args)-1], args[len(args)-1]
	var matches []string
	for _, word := range text.Union(candidates(a, before, partial)) {
		if word != "" && strings.HasPrefix(word, partial) {
			matches = append(matches, word)
		}
	}
	a.style = render.Style{}
	return table(a, matches, nil, func(word string) []string { return []string{word} })
}

// candidates returns what may follow the words before. With none, the shell offers files.
func candidates(a *app, before []string, partial string) []string {
	if len(before) > 0 && before[0] == "--builtin" {
		before = before[1:]
	}
	if len(before) == 0 {
		return commandNames(a)
	}
	c, known := builtin(before[0])
	if !known {
		return nil
	}
	line := c.line(c.new())
	expected := line.Expect(before[1:])
	if strings.HasPrefix(partial, "-") && !expected.FlagsEnded {
		return line.FlagNames()
	}
	if !c.standalone {
		if err := a.open(); err != nil {
			return nil
		}
	}
	if expected.Flag != "" {
		return flagValues(a, c, expected)
	}
	return argumentValues(a, c, expected.Argument)
}

func flagValues(a *app, c command, expected cli.Expectation) []string {
	switch expected.Flag {
	case "procedure":
		return procedureNames(a)
	case "effort":
		return config.Efforts
	case "on-permission":
		return config.PermissionPolicies
	case "format":
		return c.formats()
	}
	return expected.Choices
}

func argumentValues(a *app, c command, placeholder string) []string {
	switch {
	case placeholder != "" && c.offers != nil:
		return c.offers(a)
	case placeholder == "SESSION":
		return sessionTitles(a, a.Store, nil)
	case placeholder == "RUN":
		return pipelineRunIDs(a)
	case placeholder == "ID":
		return append(sessionTitles(a, a.Store, nil), pipelineRunIDs(a)...)
	}
	return nil
}

func commandNames(*app) []string {
	var names []string
	for _, info := range allCommands() {
		names = append(names, info.Name)
	}
	return names
}

func procedureNames(a *app) []string { return procedure.Names(a.Config) }

func worktreeTitles(a *app) []string { return sessionTitles(a, a.Store, (*session.Record).HasWorktree) }

func restorableTitles(a *app) []string {
	hasLeftWorktree := func(r *session.Record) bool { return r.Worktree != "" && !r.HasWorktree() }
	return append(sessionTitles(a, a.Store.Trash(), nil), sessionTitles(a, a.Store, hasLeftWorktree)...)
}

// sessionTitles leaves out the unnamed sessions of other projects.
func sessionTitles(a *app, store *session.Store, wanted func(*session.Record) bool) []string {
	var titles []string
	records, _ := store.Select(wanted) // if it fails, there is nothing to offer
	for _, r := range records {
		if r.Name != "" || disk.SamePath(r.Workspace, a.Config.Checkout) {
			titles = append(titles, r.Title())
		}
	}
	return titles
}

func pipelineRunIDs(a *app) []string {
	var ids []string
	for _, r := range engine.Runs(a.Store, "", a.Log) {
		ids = append(ids, r.ShortID())
	}
	return ids
}
