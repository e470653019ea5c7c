package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type helpCommand struct{ output }

// commandKind says where a command comes from.
type commandKind string

const (
	kindBuiltin   commandKind = "builtin"
	kindOverride  commandKind = "override" // a program on PATH that has a built-in's name
	kindExtension commandKind = "extension"
	kindPlumbing  commandKind = "plumbing"
)

type commandInfo struct {
	Name    string      `json:"name"`
	Kind    commandKind `json:"kind"`
	Summary string      `json:"summary,omitempty"`
	Path    string      `json:"path,omitempty"`
	Flags   []string    `json:"flags,omitempty"`

	heading group // in the list of all commands
}

func (c *helpCommand) run(a *app, args []string) error {
	all := allCommands()
	if a.json {
		for i, c := range commands() { // the built-ins come first
			all[i].Flags = c.line(c.new()).FlagNames()
		}
	}
	if len(args) == 0 {
		return a.report(all, "%s", helpPage(all))
	}
	i := slices.IndexFunc(all, func(info commandInfo) bool { return info.Name == args[0] })
	switch {
	case i < 0:
		return unknownCommand(args[0])
	case a.json:
		return a.print(all[i])
	}
	return dispatch([]string{"perclst", args[0], "--help"}, a.Log)
}

// The headings of the programs on PATH, which follow the groups of built-ins.
const (
	overrideHeading  group = "Overridden on PATH"
	extensionHeading group = "Extensions"
	plumbingHeading  group = "Plumbing"
)

func helpPage(all []commandInfo) string {
	var page strings.Builder
	page.WriteString("Usage: perclst [--builtin] COMMAND [FLAGS] [ARGS]\n\n")
	page.WriteString("Run Claude Code headless, in named sessions.\n")
	for _, heading := range slices.Concat(groups, []group{overrideHeading, extensionHeading, plumbingHeading}) {
		page.WriteString(helpSection(heading, all))
	}
	return page.String() + "\nFor a command's flags: perclst help COMMAND"
}

// helpSection lists the commands under one heading. It is empty if there are none.
func helpSection(heading group, all []commandInfo) string {
	var rows strings.Builder
	for _, info := range all {
		if info.heading == heading {
			fmt.Fprintf(&rows, "  %-12s%s\n", info.Name+" ", cmp.Or(info.Path, info.Summary))
		}
	}
	if rows.Len() == 0 {
		return ""
	}
	return "\n" + string(heading) + ":\n" + rows.String()
}

// allCommands lists the built-ins, and then the other programs on PATH.
func allCommands() []commandInfo {
	external := extensions()
	var all []commandInfo
	for _, c := range commands() {
		info := commandInfo{Name: c.name, Kind: kindBuiltin, Summary: c.summary, heading: c.group}
		info.Path = external[c.name]
		if info.Path != "" {
			info.Kind = kindOverride
			info.heading = overrideHeading
		}
		all = append(all, info)
		delete(external, c.name)
	}
	for _, name := range slices.Sorted(maps.Keys(external)) {
		info := commandInfo{Name: name, Kind: kindExtension, Path: external[name], heading: extensionHeading}
		if slices.Contains(plumbing, prefix+name) {
			info.Kind = kindPlumbing
			info.heading = plumbingHeading
		}
		all = append(all, info)
	}
	return all
}
