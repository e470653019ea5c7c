package claude

import (
	"cmp"
	"fmt"
	"strings"

	"perclst/lib/fault"
)

// Evidence is what claude said during one turn that its Result leaves out.
type Evidence struct {
	apiError     string // of the main agent's last reply
	modelReplied bool
	command      *CommandOutput
}

// Note takes in a message of the turn.
func (e *Evidence) Note(message Message) {
	switch m := message.(type) {
	case Reply:
		if m.Parent == "" {
			e.apiError = m.Error
			e.modelReplied = e.modelReplied || !m.Synthetic
		}
		if m.Parent == "" && m.Command != nil {
			e.Note(*m.Command)
		}
	case CommandOutput:
		if e.command == nil || !e.command.Failed {
			e.command = &m
		}
	}
}

// Judge returns nil only for a result that is known to end a turn well. Claude reports many
// failures with the subtype "success", so anything unknown is a failure too.
func (e Evidence) Judge(r Result) *fault.Error {
	switch {
	case r.StartupFailure != "":
		return r.startupFailure()
	case r.isError, r.Subtype != "success", r.Reason != "" && r.Reason != reasonCompleted:
		return r.failure(e.apiError)
	case r.Reason == "":
		return e.judgeCommand(r)
	case e.apiError != "":
		return r.failure(e.apiError)
	}
	switch r.stopReason {
	case "", "end_turn", "stop_sequence", "tool_use": // structured output ends a turn with a tool call
		return nil
	}
	return fault.Errorf(fault.AgentFailed, "the model did not finish its answer (stop_reason %s)", r.stopReason)
}

// Blocked reports whether a hook kept the turn's prompt from the model.
func (e Evidence) Blocked(r Result) bool {
	return r.Subtype == "success" && !r.isError && r.Reason == "" && !e.modelReplied && e.apiError == ""
}

// judgeCommand judges a result with no terminal_reason, which only a /command that claude ran by itself should have.
func (e Evidence) judgeCommand(r Result) *fault.Error {
	switch {
	case e.command != nil && e.command.Failed:
		return commandFailure(e.command.Text)
	case e.modelReplied && r.localCommand == "":
		return fault.Errorf(fault.AgentFailed,
			"claude did not say how the turn ended: its result has no terminal_reason")
	case r.promptEnding == "" && (e.command != nil || r.localCommand != ""):
		return nil
	}
	return fault.Errorf(fault.AgentFailed,
		"the prompt never reached the model: %s", cmp.Or(r.Text, "a hook blocked it"))
}

// commandFailure goes by the wording, because a failed /command reports its API error in no other form.
func commandFailure(output string) *fault.Error {
	status := 0
	if _, rest, found := strings.Cut(output, "API Error: "); found {
		_, _ = fmt.Sscanf(rest, "%d", &status) // it stays 0 where no status follows
	}
	apiError := ""
	for wording, name := range map[string]string{
		"Failed to authenticate": "authentication_failed", "Please run /login": "authentication_failed",
		"Invalid API key": "authentication_failed", "Credit balance is too low": "billing_error",
	} {
		if strings.Contains(output, wording) {
			apiError = name
		}
	}
	return apiFailure(apiError, status, "the command failed: "+strings.TrimSpace(output))
}

const reasonCompleted = "completed"

// reasons explains each terminal_reason that is no success.
var reasons = map[string]string{
	"aborted_streaming":                 "the turn was cut short while the model was answering",
	"aborted_tools":                     "the turn was cut short while tools were running",
	"api_error":                         "the API failed",
	"background_requested":              "claude moved the conversation to the background",
	"blocking_limit":                    "the context window is full",
	"budget_exhausted":                  "the budget is spent",
	"conversation_ended":                "the model ended the conversation",
	"five_hour_line_reached":            "the five-hour usage limit was reached",
	"hook_stopped":                      "a hook stopped the turn",
	"image_error":                       "an image could not be sent",
	"malformed_tool_use_exhausted":      "the model kept making tool calls that could not be read",
	"max_turns":                         "the turns are used up",
	"model_error":                       "the model failed",
	"prompt_too_long":                   "the prompt is too long",
	"rapid_refill_breaker":              "the context kept filling up right after each compaction",
	"stop_hook_prevented":               "a Stop hook stopped the turn",
	"structured_output_retry_exhausted": "the model gave no output that fits the JSON schema",
	"tool_deferred":                     "a hook deferred a tool call",
	"tool_deferred_unavailable":         "the tool of a deferred call is not available",
	"turn_setup_failed":                 "claude could not set up the turn",
}

// CutShort reports whether the turn was interrupted.
func (r Result) CutShort() bool {
	return r.Reason == "aborted_streaming" || r.Reason == "aborted_tools"
}

// StoppedByHook reports whether a hook ended the turn. Its words are only in the transcript.
func (r Result) StoppedByHook() bool {
	return r.Reason == "hook_stopped" || r.Reason == "stop_hook_prevented"
}

func (r Result) failure(apiError string) *fault.Error {
	message := r.explain()
	switch {
	case strings.HasPrefix(r.Text, "No conversation found"):
		return fault.Errorf(fault.TranscriptNotFound, "%s", r.Text)
	case r.Subtype == "error_max_turns", r.Reason == "max_turns":
		return limitReached("max_turns", message)
	case r.Subtype == "error_max_budget_usd", r.Reason == "budget_exhausted":
		return limitReached("max_cost", message)
	case r.Reason == "five_hour_line_reached":
		return fault.Errorf(fault.RateLimited, "%s", message)
	}
	return apiFailure(apiError, r.apiStatus, message)
}

// explain uses claude's own words where it has any. Beside a "success", its text is only the model's last.
func (r Result) explain() string {
	meaning, known := reasons[r.Reason]
	switch {
	case !known && r.Reason != "" && r.Reason != reasonCompleted:
		unknown := fmt.Sprintf("claude ended the turn for a reason that perclst does not know, %q", r.Reason)
		return strings.TrimSuffix(unknown+": "+r.Text, ": ")
	case r.Text != "" && (r.isError || r.Subtype != "success" || !known):
		return r.Text
	case known:
		return strings.TrimSuffix(fmt.Sprintf("%s (%s): %s", meaning, r.Reason, r.deferredCall), ": ")
	}
	return "claude ended with " + r.Subtype
}

func (r Result) startupFailure() *fault.Error {
	message := cmp.Or(r.Text, "claude refused to start: "+r.StartupFailure)
	switch r.StartupFailure {
	case "resume_target_not_found":
		return fault.Errorf(fault.TranscriptNotFound, "%s", message)
	case "session_held_by_background":
		return fault.Errorf(fault.SessionBusy, "%s", message)
	case "org_pin_api_key_conflict", "provider_not_allowed", "org_verify_failed", "org_pin_mismatch",
		"gateway_signin_required", "gateway_access_denied", "org_config_refused", "org_signin_ended",
		"consumer_terms_review_in_terminal", "consumer_terms_accept_on_web":
		return AuthFailure(message)
	}
	return fault.Errorf(fault.AgentFailed, "%s", message)
}

func limitReached(limit, message string) *fault.Error {
	failure := fault.Errorf(fault.LimitReached, "stopped at the limit %s: %s", limit, message)
	failure.Limit = limit
	return failure
}

func apiFailure(apiError string, status int, message string) *fault.Error {
	switch {
	case apiError == "billing_error", apiError == "account_on_hold", status == 402:
		return fault.Errorf(fault.Billing, "%s", message)
	case IsAuthFailure(apiError, status):
		return AuthFailure(message)
	case status >= 500, apiError == "overloaded", apiError == "server_error":
		return fault.Errorf(fault.Overloaded, "%s", message)
	case apiError == "rate_limit", status == 429:
		return fault.Errorf(fault.RateLimited, "%s", message)
	}
	return fault.Errorf(fault.AgentFailed, "%s", message)
}

// IsAuthFailure reports whether an API error is about the login.
func IsAuthFailure(apiError string, status int) bool {
	switch apiError {
	case "authentication_failed", "oauth_org_not_allowed", "verification_required", "cloud_credential_error":
		return true
	}
	return status == 401 || status == 403
}

// AuthFailure is the error for a login that does not work.
func AuthFailure(message string) *fault.Error {
	return fault.Errorf(fault.AuthFailed, "%s", message).WithHint("see which login is used: perclst doctor")
}

// Explain words a retried failure with all that claude said of it.
func (r Retry) Explain() string {
	return fmt.Sprintf("claude: API Error: %d %s (gave up after %d tries)", r.Status, r.Error, r.Attempt)
}

// Crash explains a claude that exited without finishing. If it never started a
// session, it has refused its arguments, and says why only on stderr.
func Crash(exit error, stderr string, started bool) *fault.Error {
	how := "exit status 0"
	if exit != nil {
		how = exit.Error()
	}
	code := fault.AgentFailed
	if !started && (strings.HasPrefix(stderr, "error: ") || strings.Contains(stderr, "--json-schema")) {
		code = fault.Usage
	}
	message := fmt.Sprintf("claude ended without a result (%s): %s", how, stderr)
	return fault.Errorf(code, "%s", strings.TrimSuffix(message, ": "))
}
