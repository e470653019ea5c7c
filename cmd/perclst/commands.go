package main

import (
	"slices"

	"perclst/lib/cli"
)

// command is a built-in. This one table drives dispatch, help and completion.
type command struct {
	name, args, summary string
	new                 func() runner
}

// runner is a command's flags, and what it does with them.
type runner interface {
	run(a *app, args []string) error
	format() *output
}

func commands() []command {
	return slices.Concat([]command{
		{"start", "PROMPT [-- CLAUDE_ARG…]", "Run a prompt in a new session", func() runner { return new(startCommand) }},
		{"resume", "SESSION PROMPT [-- CLAUDE_ARG…]", "Run a prompt in an existing session", func() runner { return new(resumeCommand) }},
		{"list", "", "List sessions, newest first", func() runner { return new(listCommand) }},
		{"rename", "SESSION NAME", "Give a session a name", func() runner { return new(renameCommand) }},
		{"fork", "SESSION PROMPT [-- CLAUDE_ARG…]", "Run a prompt in a copy of a session", func() runner { return new(forkCommand) }},
		{"rewind", "SESSION [N]", "Make a new session without the N newest turns, and print its id", func() runner { return new(rewindCommand) }},
		{"show", "SESSION", "Print a session's turns", func() runner { return new(showCommand) }},
		{"analyze", "SESSION", "Show where a session's tokens, time and money went", func() runner { return new(analyzeCommand) }},
		{"summarize", "", "Count each session, and all together", func() runner { return new(summarizeCommand) }},
		{"grep", "PATTERN [SESSION…]", "Search prompts and answers for a regular expression", func() runner { return new(grepCommand) }},
		{"run", "FILE", "Run a pipeline of agent and script tasks", func() runner { return new(runCommand) }},
		{"runs", "[RUN]", "List pipeline runs, or the tasks of one", func() runner { return new(runsCommand) }},
		{"logs", "ID", "Print the events of a session's or a pipeline's last run", func() runner { return new(logsCommand) }},
		{"wait", "ID…", "Wait for runs, print their results, and exit as they did", func() runner { return new(waitCommand) }},
		{"stop", "ID…", "Interrupt runs", func() runner { return new(stopCommand) }},
		{"approve", "[ID]", "Answer the questions that runs are waiting on", func() runner { return new(approveCommand) }},
		{"diff", "SESSION [N]", "Show what a session, or its turn N, changed in the files", func() runner { return new(diffCommand) }},
		{"chat", "SESSION", "Continue a session in interactive claude", func() runner { return new(chatCommand) }},
		{"tag", "SESSION [LABEL…]", "Replace a session's labels", func() runner { return new(tagCommand) }},
		{"delete", "SESSION…", "Move sessions to the trash", func() runner { return new(deleteCommand) }},
		{"sweep", "", "Move the sessions that match to the trash", func() runner { return new(sweepCommand) }},
		{"restore", "[SESSION]", "List the trash, or bring a session back", func() runner { return new(restoreCommand) }},
		{"gc", "", "Purge the trash, snapshots and logs that are older than 30 days", func() runner { return new(gcCommand) }},
		{"export", "SESSION…", "Write sessions as a bundle, for another machine", func() runner { return new(exportCommand) }},
		{"import", "[CLAUDE_SESSION_ID|BUNDLE]", "Adopt a session that Claude Code made, or those in a bundle", func() runner { return new(importCommand) }},
	}, shortcuts(), []command{
		{"resolve", "SESSION", "Print a session's record as JSON", func() runner { return new(resolveCommand) }},
		{"skills", "[FILE]", "List skills, and say which would be injected for FILE", func() runner { return new(skillsCommand) }},
		{"procedures", "[NAME]", "List procedures, or print one", func() runner { return new(proceduresCommand) }},
		{"trust", "[DIR]", "Let a project's settings run programs and grant tools", func() runner { return new(trustCommand) }},
		{"config", "", "Print the settings in effect and where each came from", func() runner { return new(configCommand) }},
		{"doctor", "", "Check claude, the login, the plumbing, the config and the store", func() runner { return new(doctorCommand) }},
		{"completion", "bash|zsh|fish [-- WORD…]", "Print a shell's completion script, or with WORDs what may complete the last", func() runner { return new(completionCommand) }},
		{"version", "", "Print the version", func() runner { return new(versionCommand) }},
		{"help", "[COMMAND]", "List commands and extensions, or explain one", func() runner { return new(helpCommand) }},
	})
}

// plumbing is the binaries that the built-ins run.
var plumbing = []string{"spawn", "hook", "tty", "transcript", "mcp"}

func builtin(name string) (command, bool) {
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], true
	}
	return command{}, false
}

func (c command) line(flags runner) cli.Command {
	return cli.Command{Name: "perclst " + c.name, Args: c.args, Summary: c.summary, Flags: flags}
}
