package main

import (
	"bytes"
	"io"
	"reflect"
	"slices"
	"strings"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/pipeline/engine"
	"perclst/lib/procedure"
	"perclst/lib/render"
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
	matches := slices.DeleteFunc(config.Union(candidates(a, before, partial)), func(word string) bool { return word == "" || !strings.HasPrefix(word, partial) })
	a.style = render.Style{}
	return table(a, matches, nil, func(word string) []string { return []string{word} })
}

// candidates returns what may follow the words before. With none, the shell offers files.
func candidates(a *app, before []string, partial string) (words []string) {
	if len(before) == 0 || len(before) == 1 && (before[0] == "help" || before[0] == "--builtin") {
		for _, info := range allCommands() {
			words = append(words, info.Name)
		}
		return words
	}
	c, known := builtin(before[0])
	if !known || a.open() != nil {
		return nil
	}
	expected, given := strings.Fields(c.args), 0
	wanted := "" // the placeholder of what comes next, if it is a flag's value
	for _, word := range before[1:] {
		if !strings.HasPrefix(word, "-") && wanted == "" {
			given++
		}
		wanted = ""
		for _, option := range c.line(c.new()).Options() {
			if option.Field().Type.Kind() != reflect.Bool && (word == "--"+option.LongName || word == "-"+string(option.ShortName)) {
				wanted, words = option.LongName, option.Choices
			}
		}
	}
	switch {
	case wanted == "" && strings.HasPrefix(partial, "-"):
		return flagsOf(c)
	case wanted == "" && given < len(expected):
		wanted = expected[given]
	case wanted == "" && strings.Contains(c.args, "…") && !strings.Contains(c.args, "--"):
		wanted = expected[len(expected)-1]
	case words != nil && wanted != "":
		return words
	}
	return valuesOf(a, c.name, strings.Trim(wanted, "[]…"))
}

func valuesOf(a *app, command, placeholder string) (words []string) {
	switch {
	case placeholder == "procedure", command == "procedures" && placeholder == "NAME":
		return procedure.Names(a.Config)
	case placeholder == "effort":
		return config.Efforts
	case placeholder == "on-permission":
		return config.PermissionPolicies
	case placeholder == "format":
		return []string{"text", "json"}
	}
	store := a.Store
	if command == "restore" {
		store = store.Trash()
	}
	if placeholder == "SESSION" || placeholder == "ID" {
		records, _ := store.Select(nil) // nothing to offer
		for _, r := range records {
			if r.Name != "" || disk.SamePath(r.Workspace, a.Config.Checkout) {
				words = append(words, r.Title())
			}
		}
	}
	if placeholder == "RUN" || placeholder == "ID" {
		for _, r := range engine.Runs(store, "", a.Log) {
			words = append(words, r.ShortID())
		}
	}
	return words
}
