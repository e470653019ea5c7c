package claude

import (
	"encoding/json"
	"maps"
)

// MaxHookContext is how many UTF-16 units of one hook's additionalContext reach the model.
const MaxHookContext = 10_000

// MaxHookReason is the same for the reason that a call was stopped.
const MaxHookReason = 50_000

// The hook events that perclst uses.
const (
	PreToolUse   = "PreToolUse"
	SessionStart = "SessionStart"
	PostCompact  = "PostCompact"
)

// HookInput is what claude tells a hook.
type HookInput struct {
	Event          string          `json:"hook_event_name"`
	SessionID      string          `json:"session_id"`
	AgentID        string          `json:"agent_id,omitempty"`
	Cwd            string          `json:"cwd,omitempty"`
	Source         string          `json:"source,omitempty"`
	PermissionMode string          `json:"permission_mode,omitempty"`
	ToolName       string          `json:"tool_name,omitempty"`
	ToolInput      json.RawMessage `json:"tool_input,omitempty"`
}

// HookOutput is a hook's answer. The zero value is no opinion.
type HookOutput struct {
	Specific HookSpecific `json:"hookSpecificOutput,omitzero"`
}

// HookSpecific is the answer to a PreToolUse event.
type HookSpecific struct {
	Event    string `json:"hookEventName"`
	Context  string `json:"additionalContext,omitempty"`
	Decision string `json:"permissionDecision,omitempty"`
	Reason   string `json:"permissionDecisionReason,omitempty"`
}

// AddContext gives the model text along with the call's result.
func AddContext(text string) HookOutput {
	return HookOutput{HookSpecific{Event: PreToolUse, Context: text}}
}

// Hold stops the call and gives the model reason in place of its result.
func Hold(reason string) HookOutput {
	return HookOutput{HookSpecific{Event: PreToolUse, Decision: "deny", Reason: reason}}
}

// Demand makes claude ask for permission, although a rule or its mode would allow the call.
func Demand(reason string) HookOutput {
	return HookOutput{HookSpecific{Event: PreToolUse, Decision: "ask", Reason: reason}}
}

// Holds reports whether the answer stops the call.
func (o HookOutput) Holds() bool { return o.Specific.Decision == "deny" }

// Text is what the answer gives the model to read.
func (o HookOutput) Text() string {
	if o.Holds() {
		return o.Specific.Reason
	}
	return o.Specific.Context
}

// Hooks are the callbacks to ask for, by event.
type Hooks map[string][]Hook

// WithEveryCall returns the hooks, and one more callback that comes before each tool call.
func (h Hooks) WithEveryCall(callback string) Hooks {
	all := Hooks{}
	maps.Copy(all, h)
	all[PreToolUse] = append([]Hook{{Matcher: "*", Callbacks: []string{callback}}}, h[PreToolUse]...)
	return all
}

// compactSource is the source of the SessionStart event that follows a compaction.
const compactSource = "compact"

// SkillHooks asks for each of callbacks before a tool touches a file, and for one more after a compaction.
func SkillHooks(callbacks []string) Hooks {
	return Hooks{
		PreToolUse:   {{Matcher: FileTools, Callbacks: callbacks}},
		SessionStart: {{Matcher: compactSource, Callbacks: []string{"compacted"}}},
	}
}

// AfterCompaction returns the input that a hook gets when a conversation has been compacted.
func AfterCompaction(sessionID string) json.RawMessage {
	input := HookInput{Event: SessionStart, Source: compactSource, SessionID: sessionID}
	encoded, _ := json.Marshal(input) // strings always encode
	return encoded
}
