package claude

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// Init opens every turn.
type Init struct {
	SessionID, Model, PermissionMode, Version string
	// Warnings name the servers and plugins that did not load.
	Warnings []Warning
}

// State says whether claude has anything left to do, background shells aside.
type State struct{ Idle bool }

// Retry announces a wait before the API is tried again.
type Retry struct {
	Attempt, MaxRetries, DelayMS, Status int
	Error                                string
}

// TaskStarted announces a subagent, a shell or a monitor.
type TaskStarted struct {
	ID, ToolUseID, Description string
	Shell                      bool
}

// TaskEnded follows TaskStarted, perhaps twice.
type TaskEnded struct {
	ID      string
	Stopped bool // it did not end by itself
}

// HookStarted announces one of the user's hooks.
type HookStarted struct{ ID, Event, Name string }

// HookEnded follows HookStarted.
type HookEnded struct {
	ID      string
	Objects bool // it exited 2, so the agent will hear from it
}

// Warning is something that went wrong without ending the turn.
type Warning struct{ Code, Text string }

// Notice is something that claude would show a person.
type Notice struct{ Text string }

// Compacted marks a compaction, by the uuid of its record in the transcript.
type Compacted struct{ UUID string }

// TranscriptLost says that claude could not write all of the conversation.
type TranscriptLost struct{ Cause string }

func parseSystem(event gjson.Result) Message {
	field := func(key string) string { return event.Get(key).Str }
	switch field("subtype") {
	case "init":
		return Init{
			SessionID: field("session_id"), Model: field("model"), PermissionMode: field("permissionMode"),
			Version: field("claude_code_version"), Warnings: loadFailures(event),
		}
	case "session_state_changed":
		return State{Idle: field("state") == "idle"}
	case "api_retry":
		return Retry{
			Attempt: number(event, "attempt"), MaxRetries: number(event, "max_retries"),
			DelayMS: number(event, "retry_delay_ms"), Status: number(event, "error_status"), Error: field("error"),
		}
	case "task_started":
		if !event.Get("ambient").Bool() && !event.Get("skip_transcript").Bool() { // claude's own housekeeping
			return TaskStarted{
				ID: field("task_id"), ToolUseID: field("tool_use_id"), Description: field("description"),
				Shell: field("task_type") == "local_bash",
			}
		}
	case "task_notification":
		return TaskEnded{field("task_id"), field("status") == "stopped"}
	case "task_updated":
		if status := field("patch.status"); status == "completed" || status == "failed" || status == "killed" {
			return TaskEnded{field("task_id"), status == "killed"}
		}
	case "hook_started":
		return HookStarted{ID: field("hook_id"), Event: field("hook_event"), Name: field("hook_name")}
	case "hook_progress":
		return Heartbeat{}
	case "hook_response":
		return parseHookResponse(event)
	case "compact_boundary":
		return Compacted{field("uuid")}
	case "local_command_output":
		return commandOutput(field("content"))
	case "status":
		if field("compact_result") == "failed" {
			return CommandOutput{Text: cmp.Or(field("compact_error"), "the compaction failed"), Failed: true}
		}
	case "session_writes_lost":
		if event.Get(`lost.#(=="transcript")`).Exists() {
			return TranscriptLost{field("error_code")}
		}
		return Warning{"claude_warning", "claude could not save " + event.Get("lost").Raw + ": " + field("error_code")}
	default:
		return parseRemark(event)
	}
	return Progress{}
}

func preparesSession(event string) bool { return event == SessionStart || event == "Setup" }

// parseHookResponse warns only of hooks that prepare the session. Others fail on purpose, or claude warns of them.
func parseHookResponse(event gjson.Result) Message {
	field := func(key string) string { return event.Get(key).Str }
	if preparesSession(field("hook_event")) && field("outcome") == "error" {
		output := strings.TrimSpace(cmp.Or(field("stderr"), field("output")))
		return Warning{"hook_failed", strings.TrimSuffix("the hook "+field("hook_name")+" failed: "+output, ": ")}
	}
	return HookEnded{ID: field("hook_id"), Objects: number(event, "exit_code") == 2}
}

// parseRemark reads the system messages that are meant for a person.
func parseRemark(event gjson.Result) Message {
	field := func(key string) string { return event.Get(key).Str }
	switch field("subtype") {
	case "informational":
		switch {
		case event.Get("model_restriction").Exists():
			return Warning{"model_replaced", field("content")}
		case field("level") == "warning":
			return Warning{"claude_warning", field("content")}
		case field("level") != "info":
			return Notice{field("content")}
		}
	case "notification":
		// The priority "immediate" is a passing line of the interface, such as for any Stop hook's feedback.
		if field("priority") == "high" {
			return Warning{"claude_warning", field("text")}
		}
	case "model_fallback", "model_refusal_fallback":
		replaced := fmt.Sprintf("%s answered in place of %s", field("fallback_model"), field("original_model"))
		return Warning{"model_replaced", strings.TrimSuffix(replaced+": "+field("content"), ": ")}
	case "model_refusal_no_fallback":
		return Warning{"claude_warning", cmp.Or(field("content"), "the model refused to answer")}
	case "plugin_install":
		if field("status") == "failed" {
			return Warning{"plugin_failed", "the plugin " + field("name") + " was not installed: " + field("error")}
		}
	case "mirror_error":
		return Warning{"claude_warning", "claude could not mirror the transcript: " + field("error")}
	case "files_persisted":
		if failed := event.Get("failed.#.filename"); len(failed.Array()) > 0 {
			return Warning{"claude_warning", "claude could not store " + failed.Raw}
		}
	case "worker_shutting_down":
		return Warning{"claude_warning", "claude is shutting down: " + field("reason")}
	}
	return Progress{}
}

func loadFailures(init gjson.Result) []Warning {
	var warnings []Warning
	for _, server := range init.Get("mcp_servers").Array() {
		status := server.Get("status").Str
		// An account's connectors wait for a login until somebody wants them.
		if status == "failed" || status == "needs-auth" && !strings.HasPrefix(server.Get("name").Str, "claude.ai ") {
			text := fmt.Sprintf("the MCP server %s did not start (%s), so the agent lacks its tools",
				server.Get("name").Str, status)
			warnings = append(warnings, Warning{"mcp_failed", text})
		}
	}
	for _, server := range init.Get("mcp_server_errors").Array() {
		text := fmt.Sprintf("the MCP server %s was skipped: %s", server.Get("name").Str, server.Get("message").Str)
		warnings = append(warnings, Warning{"mcp_failed", text})
	}
	for _, plugin := range init.Get("plugin_errors").Array() {
		text := fmt.Sprintf("the plugin %s did not load: %s", plugin.Get("plugin").Str, plugin.Get("message").Str)
		warnings = append(warnings, Warning{"plugin_failed", text})
	}
	return warnings
}

// CommandOutput is what a /command that claude ran by itself has printed.
type CommandOutput struct {
	Text   string
	Failed bool
}

// commandOutput reads output that is wrapped in a tag which names its stream.
func commandOutput(tagged string) CommandOutput {
	_, failed := strings.CutPrefix(tagged, "<local-command-stderr>")
	text := tagged
	for _, tag := range []string{"local-command-stdout", "local-command-stderr"} {
		text = strings.TrimSuffix(strings.TrimPrefix(text, "<"+tag+">"), "</"+tag+">")
	}
	return CommandOutput{Text: text, Failed: failed}
}
