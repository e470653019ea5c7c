package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

type helpCommand struct{ output }

type commandInfo struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"` // builtin, override, extension or plumbing
	Summary string   `json:"summary,omitempty"`
	Path    string   `json:"path,omitempty"`
	Flags   []string `json:"flags,omitempty"`
}

func (c *helpCommand) run(a *app, args []string) error {
	all := allCommands()
	for i, c := range commands() { // the built-ins come first
		if a.json {
			all[i].Flags = flagsOf(c)
		}
	}
	if len(args) > 0 {
		i := slices.IndexFunc(all, func(info commandInfo) bool { return info.Name == args[0] })
		switch {
		case i < 0:
			return unknownCommand(args[0])
		case a.json:
			return a.print(all[i])
		}
		return dispatch([]string{"perclst", args[0], "--help"}, a.Log)
	}
	var page strings.Builder
	page.WriteString("Usage: perclst [--builtin] COMMAND [FLAGS] [ARGS]\n\nRun Claude Code headless, in named sessions.\n")
	for _, section := range [][2]string{{"builtin", "Commands"}, {"override", "Overridden on PATH"}, {"extension", "Extensions"}, {"plumbing", "Plumbing"}} {
		heading := "\n" + section[1] + ":\n"
		for _, info := range all {
			if info.Kind != section[0] {
				continue
			}
			about := info.Path
			if about == "" {
				about = info.Summary
			}
			fmt.Fprintf(&page, "%s  %-12s%s\n", heading, info.Name+" ", about)
			heading = ""
		}
	}
	return a.report(all, "%s\nFor a command's flags: perclst help COMMAND", page.String())
}

func allCommands() []commandInfo {
	external := extensions()
	var all []commandInfo
	for _, c := range commands() {
		info := commandInfo{Name: c.name, Kind: "builtin", Summary: c.summary, Path: external[c.name]}
		if info.Path != "" {
			info.Kind = "override"
		}
		all = append(all, info)
		delete(external, c.name)
	}
	for _, name := range slices.Sorted(maps.Keys(external)) {
		info := commandInfo{Name: name, Kind: "extension", Path: external[name]}
		if slices.Contains(plumbing, name) {
			info.Kind = "plumbing"
		}
		all = append(all, info)
	}
	return all
}

func flagsOf(c command) (names []string) {
	for _, option := range c.line(c.new()).Options() {
		names = append(names, "--"+option.LongName)
	}
	return names
}
