package main

import (
	"slices"

	"perclst/lib/cli"
)

// command is a built-in. This one table drives dispatch, help and completion.
type command struct {
	name, args, summary string
	new                 func() runner

	standalone   bool                // it needs neither the config nor the store, and so works when they are broken
	extraFormats []string            // what --format takes besides text and json
	offers       func(*app) []string // completes its arguments, where their placeholder does not say how
}

// runner is a command's flags, and what it does with them.
type runner interface {
	run(a *app, args []string) error
	format() *output
}

// fresh makes a command's flags, none of them set.
func fresh[Flags any, Pointer interface {
	*Flags
	runner
}]() runner {
	return Pointer(new(Flags))
}

func commands() []command {
	return slices.Concat([]command{
		{name: "start", args: "PROMPT [-- CLAUDE_ARG…]", new: fresh[startCommand],
			summary: "Run a prompt in a new session"},
		{name: "resume", args: "SESSION PROMPT [-- CLAUDE_ARG…]", new: fresh[resumeCommand],
			summary: "Run a prompt in an existing session"},
		{name: "list", new: fresh[listCommand],
			summary: "List sessions, newest first"},
		{name: "rename", args: "SESSION NAME", new: fresh[renameCommand],
			summary: "Give a session a name"},
		{name: "fork", args: "SESSION PROMPT [-- CLAUDE_ARG…]", new: fresh[forkCommand],
			summary: "Run a prompt in a copy of a session"},
		{name: "rewind", args: "SESSION [N]", new: fresh[rewindCommand],
			summary: "Make a new session without the N newest turns, and print its id"},
		{name: "show", args: "SESSION", new: fresh[showCommand], extraFormats: []string{"markdown"},
			summary: "Print a session's turns"},
		{name: "analyze", args: "SESSION", new: fresh[analyzeCommand],
			summary: "Show where a session's tokens, time and money went"},
		{name: "summarize", new: fresh[summarizeCommand],
			summary: "Count each session, and all together"},
		{name: "grep", args: "PATTERN [SESSION…]", new: fresh[grepCommand],
			summary: "Search prompts and answers for a regular expression"},
		{name: "run", args: "FILE", new: fresh[runCommand],
			summary: "Run a pipeline of agent and script tasks"},
		{name: "runs", args: "[RUN]", new: fresh[runsCommand],
			summary: "List pipeline runs, or the tasks of one"},
		{name: "logs", args: "ID", new: fresh[logsCommand],
			summary: "Print the events of a session's or a pipeline's last run"},
		{name: "wait", args: "ID…", new: fresh[waitCommand],
			summary: "Wait for runs, print their results, and exit as they did"},
		{name: "stop", args: "ID…", new: fresh[stopCommand],
			summary: "Interrupt runs"},
		{name: "approve", args: "[ID]", new: fresh[approveCommand],
			summary: "Answer the questions that runs are waiting on"},
		{name: "diff", args: "ID [N|TASK] [-- PATH…]", new: fresh[diffCommand],
			summary: "Show what a session or its turn N, or a pipeline run or its task, changed in the files"},
		{name: "merge", args: "SESSION…", new: fresh[mergeCommand], offers: worktreeTitles,
			summary: "Bring the work in sessions' worktrees into your checkout"},
		{name: "discard", args: "SESSION…", new: fresh[discardCommand], offers: worktreeTitles,
			summary: "Remove sessions' worktrees, and keep the conversations and diffs"},
		{name: "chat", args: "SESSION", new: fresh[chatCommand],
			summary: "Continue a session in interactive claude"},
		{name: "tag", args: "SESSION [LABEL…]", new: fresh[tagCommand],
			summary: "Replace a session's labels"},
		{name: "delete", args: "SESSION…", new: fresh[deleteCommand],
			summary: "Move sessions to the trash"},
		{name: "sweep", new: fresh[sweepCommand],
			summary: "Move the sessions that match to the trash"},
		{name: "restore", args: "[SESSION]", new: fresh[restoreCommand], offers: restorableTitles,
			summary: "List the trash, or bring back a session or its worktree"},
		{name: "gc", new: fresh[gcCommand],
			summary: "Purge the trash, discarded worktrees, snapshots and logs that are older than 30 days"},
		{name: "export", args: "SESSION…", new: fresh[exportCommand],
			summary: "Write sessions as a bundle, for another machine"},
		{name: "import", args: "[CLAUDE_SESSION_ID|BUNDLE]", new: fresh[importCommand],
			summary: "Adopt a session that Claude Code made, or those in a bundle"},
	}, shortcutCommands(), []command{
		{name: "resolve", args: "SESSION", new: fresh[resolveCommand],
			summary: "Print a session's record as JSON"},
		{name: "skills", args: "[FILE]", new: fresh[skillsCommand],
			summary: "List skills, and say which would be injected for FILE"},
		{name: "procedures", args: "[NAME]", new: fresh[proceduresCommand], offers: procedureNames,
			summary: "List procedures, or print one"},
		{name: "trust", args: "[DIR]", new: fresh[trustCommand], standalone: true,
			summary: "Let a project's settings run programs and grant tools"},
		{name: "config", new: fresh[configCommand],
			summary: "Print the settings in effect and where each came from"},
		{name: "doctor", new: fresh[doctorCommand], standalone: true,
			summary: "Check claude, the login, the plumbing, the config and the store"},
		{name: "completion", args: "bash|zsh|fish [-- WORD…]", new: fresh[completionCommand], standalone: true,
			summary: "Print a shell's completion script, or with WORDs what may complete the last"},
		{name: "version", new: fresh[versionCommand], standalone: true,
			summary: "Print the version"},
		{name: "help", args: "[COMMAND]", new: fresh[helpCommand], standalone: true, offers: commandNames,
			summary: "List commands and extensions, or explain one"},
	})
}

// plumbing is the binaries that the built-ins run.
var plumbing = []string{"perclst-spawn", "perclst-hook", "perclst-tty", "perclst-transcript", "perclst-mcp"}

func builtin(name string) (command, bool) {
	all := commands()
	if i := slices.IndexFunc(all, func(c command) bool { return c.name == name }); i >= 0 {
		return all[i], true
	}
	return command{}, false
}

func (c command) formats() []string { return append([]string{"text", "json"}, c.extraFormats...) }

func (c command) line(flags runner) cli.Command {
	return cli.Command{Name: "perclst " + c.name, Args: c.args, Summary: c.summary, Flags: flags}
}
