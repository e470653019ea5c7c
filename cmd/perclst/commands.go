package main

import (
	"slices"

	"perclst/lib/cli"
)

// command is a built-in. This one table drives dispatch, help and completion.
type command struct {
	name, args, summary string
	group               group
	new                 func() runner

	standalone   bool                // it needs neither the config nor the store, and so works when they are broken
	extraFormats []string            // what --format takes besides text and json
	offers       func(*app) []string // completes its arguments, where their placeholder does not say how
}

// group is the heading that help lists a command under.
type group string

const (
	everyday  group = "Run an agent"
	watching  group = "Watch and steer what is running"
	changes   group = "Review its changes"
	studying  group = "Study and branch conversations"
	pipelines group = "Run pipelines"
	shortcuts group = "Run a ready-made job"
	tidying   group = "Organise sessions"
	setup     group = "Set up"
)

// groups is their order in help.
var groups = []group{everyday, watching, changes, studying, pipelines, shortcuts, tidying, setup}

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
		{name: "start", group: everyday, args: "PROMPT [-- CLAUDE_ARG…]", new: fresh[startCommand],
			summary: "Run a prompt in a new session"},
		{name: "resume", group: everyday, args: "SESSION PROMPT [-- CLAUDE_ARG…]", new: fresh[resumeCommand],
			summary: "Run a prompt in an existing session"},
		{name: "list", group: everyday, new: fresh[listCommand],
			summary: "List sessions, newest first"},
		{name: "rename", group: tidying, args: "SESSION NAME", new: fresh[renameCommand],
			summary: "Give a session a name"},
		{name: "fork", group: studying, args: "SESSION PROMPT [-- CLAUDE_ARG…]", new: fresh[forkCommand],
			summary: "Run a prompt in a copy of a session"},
		{name: "rewind", group: studying, args: "SESSION [N]", new: fresh[rewindCommand],
			summary: "Make a new session without the N newest turns, and print its id"},
		{name: "show", group: everyday, args: "SESSION", new: fresh[showCommand], extraFormats: []string{"markdown"},
			summary: "Print a session's turns"},
		{name: "analyze", group: studying, args: "SESSION", new: fresh[analyzeCommand],
			summary: "Show where a session's tokens, time and money went"},
		{name: "summarize", group: studying, new: fresh[summarizeCommand],
			summary: "Count each session, and all together"},
		{name: "grep", group: studying, args: "PATTERN [SESSION…]", new: fresh[grepCommand],
			summary: "Search prompts and answers for a regular expression"},
		{name: "run", group: pipelines, args: "FILE", new: fresh[runCommand],
			summary: "Run a pipeline of agent and script tasks"},
		{name: "runs", group: pipelines, args: "[RUN]", new: fresh[runsCommand],
			summary: "List pipeline runs, or the tasks of one"},
		{name: "ps", group: watching, new: fresh[psCommand],
			summary: "List what is running or waiting; with --watch, on a live board"},
		{name: "logs", group: watching, args: "ID…", new: fresh[logsCommand],
			summary: "Print the events of the last run of sessions or pipelines"},
		{name: "wait", group: watching, args: "[ID…]", new: fresh[waitCommand],
			summary: "Wait for runs, print their results, and exit as they did"},
		{name: "send", group: watching, args: "SESSION MESSAGE", new: fresh[sendCommand],
			summary: "Give a running agent a message"},
		{name: "stop", group: watching, args: "[ID…]", new: fresh[stopCommand],
			summary: "Interrupt runs"},
		{name: "attach", group: watching, args: "ID", new: fresh[attachCommand],
			summary: "Follow a run, answer its questions and send it messages"},
		{name: "approve", group: watching, args: "[ID]", new: fresh[approveCommand],
			summary: "Answer the questions that runs are waiting on"},
		{name: "diff", group: changes, args: "ID [N|TASK] [-- PATH…]", new: fresh[diffCommand],
			summary: "Show the changes of a session, a turn, a pipeline run or a task"},
		{name: "merge", group: changes, args: "SESSION…", new: fresh[mergeCommand], offers: worktreeTitles,
			summary: "Bring the work in sessions' worktrees into your checkout"},
		{name: "discard", group: changes, args: "SESSION…", new: fresh[discardCommand], offers: worktreeTitles,
			summary: "Remove sessions' worktrees, and keep the conversations and diffs"},
		{name: "chat", group: studying, args: "SESSION", new: fresh[chatCommand],
			summary: "Continue a session in interactive claude"},
		{name: "tag", group: tidying, args: "SESSION [LABEL…]", new: fresh[tagCommand],
			summary: "Replace a session's labels"},
		{name: "delete", group: tidying, args: "SESSION…", new: fresh[deleteCommand],
			summary: "Move sessions to the trash"},
		{name: "sweep", group: tidying, new: fresh[sweepCommand],
			summary: "Move the sessions that match to the trash"},
		{name: "restore", group: tidying, args: "[SESSION]", new: fresh[restoreCommand], offers: restorableTitles,
			summary: "List the trash, or bring back a session or its worktree"},
		{name: "gc", group: tidying, new: fresh[gcCommand],
			summary: "Purge trash, discarded worktrees, snapshots and logs 30 days old"},
		{name: "export", group: tidying, args: "SESSION…", new: fresh[exportCommand],
			summary: "Write sessions as a bundle, for another machine"},
		{name: "import", group: tidying, args: "[CLAUDE_SESSION_ID|BUNDLE]", new: fresh[importCommand],
			summary: "Adopt a session that Claude Code made, or those in a bundle"},
	}, shortcutCommands(), []command{
		{name: "resolve", group: tidying, args: "SESSION", new: fresh[resolveCommand],
			summary: "Print a session's record as JSON"},
		{name: "skills", group: setup, args: "[FILE]", new: fresh[skillsCommand],
			summary: "List skills, and say which would be injected for FILE"},
		{name: "procedures", group: setup, args: "[NAME]", new: fresh[proceduresCommand], offers: procedureNames,
			summary: "List procedures, or print one"},
		{name: "trust", group: setup, args: "[DIR]", new: fresh[trustCommand], standalone: true,
			summary: "Let a project's settings run programs and grant tools"},
		{name: "config", group: setup, new: fresh[configCommand],
			summary: "Print the settings in effect and where each came from"},
		{name: "doctor", group: setup, new: fresh[doctorCommand], standalone: true,
			summary: "Check claude, the login, the plumbing, the config and the store"},
		{name: "completion", group: setup, args: "bash|zsh|fish [-- WORD…]", new: fresh[completionCommand],
			standalone: true, summary: "Print a shell's completion script, or complete the last WORD"},
		{name: "version", group: setup, new: fresh[versionCommand], standalone: true,
			summary: "Print the version"},
		{name: "help", group: setup, args: "[COMMAND]", new: fresh[helpCommand], standalone: true,
			offers: commandNames, summary: "List commands and extensions, or explain one"},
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
