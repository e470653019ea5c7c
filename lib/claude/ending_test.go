package claude

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"perclst/lib/fault"
)

const modelReply = `{"type":"assistant","message":{"id":"m","model":"x","content":[{"type":"text","text":"hi"}]}}`

// judge returns the verdict on a turn whose last line is its result.
func judge(lines ...string) *fault.Error {
	var evidence Evidence
	for _, line := range lines {
		evidence.Note(Parse([]byte(line)))
	}
	return evidence.Judge(Parse([]byte(lines[len(lines)-1])).(Result))
}

func result(fields string) string { return `{"type":"result",` + fields + `}` }

func wantCode(t *testing.T, what string, got *fault.Error, want fault.Code) {
	t.Helper()
	var code fault.Code
	if got != nil {
		code = got.Code
	}
	if code != want {
		t.Errorf("%s: got %q (%v), want %q", what, code, got, want)
	}
}

// The names in these tables are those of the Agent SDK's types.
func TestEveryTerminalReason(t *testing.T) {
	want := map[string]fault.Code{
		"completed": "", "max_turns": fault.LimitReached, "budget_exhausted": fault.LimitReached,
		"five_hour_line_reached": fault.RateLimited,
	}
	for reason := range strings.FieldsSeq(`blocking_limit rapid_refill_breaker prompt_too_long image_error model_error
		api_error malformed_tool_use_exhausted aborted_streaming aborted_tools stop_hook_prevented hook_stopped
		tool_deferred background_requested conversation_ended structured_output_retry_exhausted
		tool_deferred_unavailable turn_setup_failed`) {
		want[reason] = fault.AgentFailed
	}
	if len(want) != len(reasons)+1 {
		t.Errorf("%d reasons are tested, and %d failures are explained", len(want), len(reasons))
	}
	want["from_the_future"] = fault.AgentFailed
	for reason, code := range want {
		got := judge(modelReply, result(`"subtype":"success","result":"hi","terminal_reason":"`+reason+`"`))
		wantCode(t, reason, got, code)
		if got != nil && !strings.Contains(got.Msg, reason) {
			t.Errorf("%q does not name %s", got.Msg, reason)
		}
	}
}

func TestEveryResultSubtype(t *testing.T) {
	for subtype, code := range map[string]fault.Code{
		"success": "", "error_during_execution": fault.AgentFailed, "error_max_turns": fault.LimitReached,
		"error_max_budget_usd": fault.LimitReached, "error_max_structured_output_retries": fault.AgentFailed,
		"from_the_future": fault.AgentFailed, "": fault.AgentFailed,
	} {
		wantCode(t, subtype, judge(modelReply, result(`"terminal_reason":"completed","subtype":"`+subtype+`"`)), code)
	}
}

func TestEveryErrorKind(t *testing.T) {
	for kind, code := range map[string]fault.Code{
		"authentication_failed": fault.AuthFailed, "oauth_org_not_allowed": fault.AuthFailed,
		"verification_required": fault.AuthFailed, "cloud_credential_error": fault.AuthFailed,
		"account_on_hold": fault.Billing, "billing_error": fault.Billing,
		"rate_limit": fault.RateLimited, "overloaded": fault.Overloaded, "server_error": fault.Overloaded,
		"invalid_request": fault.AgentFailed, "model_not_found": fault.AgentFailed, "unknown": fault.AgentFailed,
		"max_output_tokens": fault.AgentFailed, "from_the_future": fault.AgentFailed,
	} {
		reply := `{"type":"assistant","error":"` + kind + `","message":{"model":"<synthetic>"}}`
		for _, isError := range []bool{true, false} {
			fields := fmt.Sprintf(`"subtype":"success","terminal_reason":"completed","is_error":%t`, isError)
			wantCode(t, kind, judge(reply, result(fields)), code)
		}
	}
}

func TestStartupFailures(t *testing.T) {
	for reason, code := range map[string]fault.Code{
		"org_pin_api_key_conflict": fault.AuthFailed, "provider_not_allowed": fault.AuthFailed,
		"org_verify_failed": fault.AuthFailed, "org_pin_mismatch": fault.AuthFailed,
		"org_signin_ended":        fault.AuthFailed,
		"gateway_signin_required": fault.AuthFailed, "gateway_access_denied": fault.AuthFailed,
		"org_config_refused": fault.AuthFailed, "consumer_terms_accept_on_web": fault.AuthFailed,
		"consumer_terms_review_in_terminal": fault.AuthFailed, "resume_target_not_found": fault.TranscriptNotFound,
		"session_held_by_background": fault.SessionBusy, "proxy_invalid": fault.AgentFailed, "new": fault.AgentFailed,
	} {
		wantCode(t, reason, judge(result(`"subtype":"error_during_execution","startup_failure_reason":"`+reason+`"`)),
			code)
	}
}

func TestResultsWithoutAReason(t *testing.T) {
	success := result(`"subtype":"success"`)
	output := func(fields string) string {
		return `{"type":"assistant","message":{"model":"<synthetic>","content":"text"},` + fields + `}`
	}
	for name, c := range map[string]struct {
		lines []string
		code  fault.Code
	}{
		"nothing ran":        {[]string{success}, fault.AgentFailed},
		"the model answered": {[]string{modelReply, success}, fault.AgentFailed},
		"a command":          {[]string{output(`"local_command_source":"<local-command-stdout>x"`), success}, ""},
		"a silent command":   {[]string{result(`"subtype":"success","local_command":"clear"`)}, ""},
		"a failed command": {[]string{output(`"local_command_source":"<local-command-stderr>x"`), success},
			fault.AgentFailed},
		"an unavailable command": {[]string{output(`"local_command_outcome":{"kind":"unavailable_headless"}`), success},
			fault.AgentFailed},
		"an overloaded compaction": {
			[]string{`{"type":"system","subtype":"status","compact_result":"failed","compact_error":"API Error: ` +
				`529 x"}`, success},
			fault.Overloaded,
		},
		"an answer that was cut": {
			[]string{modelReply, result(`"subtype":"success","terminal_reason":"completed","stop_reason":"refusal"`)},
			fault.AgentFailed,
		},
	} {
		wantCode(t, name, judge(c.lines...), c.code)
	}
}

func TestEveryMessageType(t *testing.T) {
	want := map[string]Message{
		`"assistant"`: Reply{}, `"user"`: Nudge{}, `"result"`: Result{}, `"tool_progress"`: Heartbeat{},
		`"user","message":{"content":[{"type":"tool_result"}]}`: ToolResults{},
		`"keep_alive"`: Heartbeat{}, `"control_request"`: UnknownRequest{}, `"control_cancel_request"`: Cancel{},
		`"auth_status","error":"x"`: Warning{},
		`"rate_limit_event","rate_limit_info":{"status":"rejected","resetsAt":1}`: UsageLimit{},
	}
	for name := range strings.FieldsSeq(`stream_event auth_status tool_use_summary rate_limit_event prompt_suggestion
		conversation_reset active_goal control_response command_lifecycle from_the_future`) {
		want[`"`+name+`"`] = Progress{}
	}
	for subtype, message := range map[string]Message{
		`"init"`: Init{}, `"compact_boundary"`: Compacted{}, `"api_retry"`: Retry{}, `"session_state_changed"`: State{},
		`"local_command_output"`: CommandOutput{}, `"status","compact_result":"failed"`: CommandOutput{},
		`"task_started"`: TaskStarted{}, `"task_started","ambient":true`: Progress{},
		`"task_notification"`:                            TaskEnded{},
		`"task_updated","patch":{"status":"killed"}`:     TaskEnded{},
		`"session_writes_lost","lost":["transcript"]`:    TranscriptLost{},
		`"session_writes_lost","lost":["global_config"]`: Warning{},
		`"model_fallback"`:                               Warning{}, `"model_refusal_fallback"`: Warning{},
		`"model_refusal_no_fallback"`: Warning{},
		`"hook_started"`:              HookStarted{}, `"hook_progress"`: Heartbeat{},
		`"hook_response","outcome":"error"`:                             HookEnded{},
		`"hook_response","hook_event":"SessionStart","outcome":"error"`: Warning{},
		`"plugin_install","status":"failed"`:                            Warning{},
		`"worker_shutting_down"`:                                        Warning{},
		`"notification","priority":"high"`:                              Warning{}, `"mirror_error"`: Warning{},
		`"files_persisted","failed":[{"filename":"a"}]`: Warning{},
		`"informational","level":"warning"`:             Warning{}, `"informational","level":"notice"`: Notice{},
	} {
		want[`"system","subtype":`+subtype] = message
	}
	for subtype := range strings.FieldsSeq(`status control_request_progress
		plugin_install task_updated task_progress background_tasks_changed thinking_tokens commands_changed notification
		files_persisted memory_recall elicitation_complete permission_denied from_the_future`) {
		want[`"system","subtype":"`+subtype+`"`] = Progress{}
	}
	for fields, message := range want {
		if got := Parse([]byte(`{"type":` + fields + `}`)); reflect.TypeOf(got) != reflect.TypeOf(message) {
			t.Errorf("%s: got %T, want %T", fields, got, message)
		}
	}
}
