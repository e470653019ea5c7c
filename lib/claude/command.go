// Package claude knows Claude Code's flags, wire protocol and permission rules.
package claude

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/sandbox"
	"perclst/lib/text"
)

// ServerName is the MCP server of perclst's own tools.
const ServerName = "perclst"

// Options is how claude is started.
type Options struct {
	Command         string
	Dir             string
	SessionID       string
	Resume          bool
	Model           string
	Effort          string
	PermissionMode  string
	AllowedTools    []string
	DisallowedTools []string
	JSONSchema      json.RawMessage
	NoTools         bool
	MaxCostUSD      float64
	ToolServer      []string // a command to attach as the MCP server ServerName
	Extra           []string // the user's own arguments
	// NoProjectSettings leaves out the project's Claude settings, except for its Restrictions.
	NoProjectSettings bool
	// Sandbox, if set, confines its commands. In a headless run a Boundary must judge the other tools.
	Sandbox *sandbox.Policy
	// Owner is the run that claude and its tools belong to.
	Owner *proc.Owner
}

// sessionArgs are the flags that headless and interactive runs share. Each
// value is joined to its flag, so that none can be read as a flag itself.
func (o Options) sessionArgs() []string {
	var args []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, flag+"="+value)
			}
		}
	}
	if o.Resume {
		add("--resume", o.SessionID)
	} else {
		add("--session-id", o.SessionID)
	}
	add("--model", o.Model)
	add("--effort", o.Effort)
	add("--permission-mode", o.PermissionMode)
	add("--allowedTools", o.AllowedTools...)
	add("--disallowedTools", o.DisallowedTools...)
	add("--json-schema", string(o.JSONSchema))
	if o.ToolServer != nil { // alwaysLoad spares the model a search for the tools
		server := fields{"command": o.ToolServer[0], "args": o.ToolServer[1:], "alwaysLoad": true}
		servers, _ := json.Marshal(fields{ServerName: server}) // strings always encode
		add("--mcp-config", `{"mcpServers":`+string(servers)+`}`)
	}
	return args
}

func (o Options) headlessArgs() []string {
	// Left to itself, claude may start in a mode where a classifier grants permissions.
	o.PermissionMode = cmp.Or(o.PermissionMode, "default")
	var limits []string
	if o.MaxCostUSD > 0 {
		limits = append(limits, "--max-budget-usd="+strconv.FormatFloat(o.MaxCostUSD, 'f', -1, 64))
	}
	if o.NoTools {
		limits = append(limits, "--tools", "", "--strict-mcp-config", "--disallowedTools=*", "--max-turns=2")
	}
	return slices.Concat(
		[]string{"-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"},
		[]string{"--permission-prompt-tool=stdio"},
		[]string{"--include-hook-events"},  // nothing else shows a hook that runs on after the turn
		[]string{"--replay-user-messages"}, // in old versions nothing else shows that a message was taken up
		o.sessionArgs(), o.Extra, o.settingsArgs(flagSettings{}), limits)
}

// InteractiveArgs starts claude's own interface, with the text of promptFile (if
// not "") appended to the system prompt and with the program hook injecting skills.
func (o Options) InteractiveArgs(promptFile string, promptChanged bool, hook string) []string {
	run := []commandHook{{Type: "command", Command: text.ShellQuote(hook)}}
	own := flagSettings{Hooks: map[string][]commandHooks{
		PreToolUse:   {{Matcher: FileTools, Hooks: run}},
		SessionStart: {{Matcher: "compact", Hooks: run}},
	}}
	if o.Sandbox != nil {
		o.PermissionMode = "acceptEdits"
		own.confineTools(o.Sandbox)
	}
	args := slices.Concat(o.sessionArgs(), o.settingsArgs(own))
	if promptFile == "" {
		return args
	}
	if promptChanged {
		if version, err := Version(o.Command); err == nil && !Older(version, TestedVersion) {
			args = append(args, "--system-prompt-snapshot=off")
		}
	}
	return append(args, "--append-system-prompt-file="+promptFile)
}

// CheckExtra refuses the user's arguments that would break the protocol or lose the conversation.
func CheckExtra(extra []string, hasSystemPrompt bool) error {
	reserved := []string{
		"--input-format", "--output-format", "--permission-prompt-tool", "--permission-prompts",
		"--session-id", "--resume", "-r", "--continue", "-c", "--fork-session", "--from-pr",
		"--no-session-persistence", "--bg", "--background",
	}
	if hasSystemPrompt {
		reserved = append(reserved, "--append-system-prompt", "--append-system-prompt-file")
	}
	for _, arg := range extra {
		flag, _, _ := strings.Cut(arg, "=")
		if slices.Contains(reserved, flag) {
			return fault.Errorf(fault.Usage, "%s cannot be passed to claude: perclst controls it in this run", flag)
		}
		// Claude would load that folder's settings, which were not checked for trust.
		// Skills and diffs would miss it too.
		if flag == "--worktree" || strings.HasPrefix(flag, "-w") {
			return fault.Errorf(fault.Usage,
				"%s cannot be passed to claude: it would work where perclst cannot see", flag).
				WithHint("give the session a worktree with perclst's own flag, before the --: perclst start -w PROMPT")
		}
	}
	if len(extra) > 0 && !strings.HasPrefix(extra[0], "-") {
		return fault.Errorf(fault.Usage, "%q is not a flag for claude", extra[0]).
			WithHint("quote the prompt, so that it is one argument")
	}
	return nil
}

// FlagValues returns the values of a flag among the user's arguments.
func FlagValues(extra []string, flag string) (values []string) {
	taking := false
	for _, arg := range extra {
		switch name, value, attached := strings.Cut(arg, "="); {
		case name == flag && attached:
			values = append(values, value)
			taking = false
		case strings.HasPrefix(arg, "-"):
			taking = arg == flag
		case taking:
			values = append(values, arg)
		}
	}
	return values
}
