package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
)

// PermissionRequest asks whether a tool may run.
type PermissionRequest struct {
	RequestID, ToolUseID, Tool string
	Input                      json.RawMessage
	Reason                     string
	Subagent                   bool
	// OnceOnly says that no allow rule may answer it, and none is to be made of it.
	OnceOnly bool
	// NeedsPerson says that no policy may allow it either.
	NeedsPerson bool
	// Demanded says that an ask rule or a hook of the user's is why claude asks.
	Demanded bool
	// In a sandbox, Crossing is how the call would leave it, and Confined says that it needs no other permission.
	Crossing *event.Blocked
	Confined bool

	suggested []gjson.Result
	routine   bool // claude has no reason to ask but that edits need permission
}

const suggestedRules = `permission_suggestions.#(type=="addRules")#|#(behavior=="allow")#.rules|@flatten`

func parsePermissionRequest(id string, request gjson.Result) PermissionRequest {
	r := PermissionRequest{
		RequestID: id, ToolUseID: request.Get("tool_use_id").Str, Tool: request.Get("tool_name").Str,
		Input: object(request, "input"), Reason: request.Get("decision_reason").Str,
		Subagent:  request.Get("agent_id").Exists(),
		suggested: request.Get(suggestedRules).Array(),
	}
	why := request.Get("decision_reason_type").Str
	r.NeedsPerson = request.Get("requires_user_interaction").Bool() || request.Get("auto_mode_unchecked").Bool() ||
		request.Get("default_to_no").Bool() || request.Get("classifier_approvable").Type == gjson.False ||
		why == "sandboxOverride" || r.Tool == sandboxNetwork || r.Tool == AskUserQuestion || r.Tool == ExitPlanMode ||
		strings.HasPrefix(r.Reason, "Dangerous rm") // old versions mark it in no other way
	// Old versions give no reason, but they suggest no rule where none would count.
	unexplained := why == "" && !request.Get("permission_suggestions").Exists() && ExactRule(r.Tool, r.Input) != ""
	r.Demanded = why == "rule" || why == "hook" || request.Get("matched_ask_rule").Exists()
	r.OnceOnly = r.NeedsPerson || r.Demanded || unexplained || request.Get("suppress_always_allow_rule").Bool()
	r.routine = why == "" && r.Reason == "" && request.Get(`permission_suggestions.#(mode=="acceptEdits")`).Exists()
	return r
}

// InEffect is the part of claude's merged settings that tells why it asks. It answers AskSettings.
type InEffect struct {
	askRules   []string
	sandboxed  bool
	sandboxGap string
	rewaking   []string // the events that have an asyncRewake hook
}

// MayRewake reports whether a hook of this event may outlast the turn and then start another.
func (s *InEffect) MayRewake(event string) bool {
	return s != nil && !preparesSession(event) && slices.Contains(s.rewaking, event)
}

func parseInEffect(settings, sources gjson.Result) InEffect {
	s := InEffect{sandboxed: settings.Get("sandbox.enabled").Bool(), sandboxGap: sandboxGap(settings, sources)}
	for _, rule := range settings.Get("permissions.ask").Array() {
		s.askRules = append(s.askRules, rule.Str)
	}
	for event, matchers := range settings.Get("hooks").ForEach {
		if slices.ContainsFunc(matchers.Get("#.hooks.#.asyncRewake|@flatten").Array(), gjson.Result.Bool) {
			s.rewaking = append(s.rewaking, event.Str)
		}
	}
	return s
}

// Complete adds what a request leaves out. For a compound command, claude does not say that one of
// its parts met an ask rule, or that it would leave the sandbox. s is nil if claude never told.
func (s *InEffect) Complete(r PermissionRequest) PermissionRequest {
	if gjson.GetBytes(r.Input, "dangerouslyDisableSandbox").Bool() && (s == nil || s.sandboxed) {
		r.NeedsPerson = true
		r.OnceOnly = true
	}
	if r.Tool != "Bash" {
		return r
	}
	command := gjson.GetBytes(r.Input, "command").Str
	if s == nil || slices.ContainsFunc(s.askRules, func(rule string) bool { return mayCover(rule, command) }) {
		r.OnceOnly = true
		r.Demanded = true
	}
	return r
}

// mayCover errs on the side of asking: it looks for the rule's literal parts anywhere in the command.
func mayCover(rule, command string) bool {
	tool, pattern := SplitRule(rule)
	if tool != "Bash" {
		return false
	}
	plain := func(s string) string {
		return strings.Join(strings.Fields(strings.NewReplacer(`\`, "", `"`, "", `'`, "").Replace(s)), " ")
	}
	for part := range strings.SplitSeq(strings.TrimSuffix(pattern, ":*"), "*") {
		if !strings.Contains(plain(command), plain(part)) {
			return false
		}
	}
	return true
}
