package claude

import (
	"encoding/json"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/jsonscan"
)

// Message is one line of claude's output: one of the types below, or a Result.
type Message any

// Init opens every turn.
type Init struct{ SessionID, Model, PermissionMode, Version string }

// Idle says that claude has nothing left to do.
type Idle struct{}

// Reply is part of a model's reply.
type Reply struct {
	ID      string
	Parent  string // the tool call that started this subagent, if it is one's
	Model   string
	Blocks  []Block
	Context int    // tokens in the request
	Error   string // claude's name for an API failure; the reply is then its own
}

// Block is thinking, text or a tool call.
type Block struct {
	Type, Text string
	ID, Name   string
	Input      json.RawMessage
}

// ToolResults answers tool calls.
type ToolResults struct {
	Parent  string
	Results []ToolResult
}

// ToolResult answers one tool call.
type ToolResult struct {
	ID, Content string
	IsError     bool
}

// Retry announces a wait before the API is tried again.
type Retry struct {
	Attempt, MaxRetries, DelayMS, Status int
	Error                                string
}

// UsageLimit says that a subscription's limit is used up.
type UsageLimit struct{ ResetsAt time.Time }

// TaskStarted announces a subagent or a shell.
type TaskStarted struct {
	ID    string
	Shell bool
}

// TaskEnded follows TaskStarted.
type TaskEnded struct{ ID string }

// PermissionRequest asks whether a tool may run.
type PermissionRequest struct {
	RequestID, ToolUseID, Tool string
	Input                      json.RawMessage
	Reason                     string
	Subagent                   bool
	OnceOnly                   bool // claude wants no rule made of it
	suggested                  []gjson.Result
}

// HookCall is a callback that Initialize asked for.
type HookCall struct {
	RequestID, Callback, ToolUseID string
	Input                          json.RawMessage
}

// UnknownRequest needs an answer although perclst cannot serve it.
type UnknownRequest struct{ RequestID string }

// Cancel withdraws a request.
type Cancel struct{ RequestID string }

// Cost is what the session has spent so far, in earlier runs too.
type Cost struct{ TotalUSD float64 }

// Heartbeat says only that a tool has not finished.
type Heartbeat struct{}

// Progress is any other sign of life.
type Progress struct{}

// Parse reads one line. It returns nil for a line that is not JSON.
func Parse(line []byte) Message {
	if !json.Valid(line) { // gjson reads torn lines, and overflows the stack on deep ones
		return nil
	}
	event := gjson.ParseBytes(line)
	switch event.Get("type").Str {
	case "system":
		return parseSystem(event)
	case "assistant":
		return parseReply(event)
	case "user":
		return parseToolResults(event)
	case "result":
		return parseResult(event)
	case "control_request":
		return parseRequest(event.Get("request_id").Str, event.Get("request"))
	case "control_cancel_request":
		return Cancel{event.Get("request_id").Str}
	case "control_response":
		if total := event.Get("response.response.session.total_cost_usd"); total.Exists() {
			return Cost{min(total.Float(), math.MaxFloat32)}
		}
	case "tool_progress", "keep_alive":
		return Heartbeat{}
	case "rate_limit_event":
		if info := event.Get("rate_limit_info"); info.Get("status").Str == "rejected" && info.Get("resetsAt").Int() > 0 {
			return UsageLimit{time.Unix(info.Get("resetsAt").Int(), 0).UTC()}
		}
	}
	return Progress{}
}

func parseSystem(event gjson.Result) Message {
	switch event.Get("subtype").Str {
	case "init":
		return Init{event.Get("session_id").Str, event.Get("model").Str, event.Get("permissionMode").Str, event.Get("claude_code_version").Str}
	case "session_state_changed":
		if event.Get("state").Str == "idle" {
			return Idle{}
		}
	case "api_retry":
		return Retry{number(event, "attempt"), number(event, "max_retries"), number(event, "retry_delay_ms"), number(event, "error_status"), event.Get("error").Str}
	case "task_started":
		return TaskStarted{event.Get("task_id").Str, event.Get("task_type").Str == "local_bash"}
	case "task_notification":
		return TaskEnded{event.Get("task_id").Str}
	}
	return Progress{}
}

func parseReply(event gjson.Result) Reply {
	message := event.Get("message")
	usage := message.Get("usage")
	reply := Reply{
		ID: strings.Clone(message.Get("id").Str), Parent: event.Get("parent_tool_use_id").Str,
		Model: message.Get("model").Str, Error: event.Get("error").Str,
		Context: number(usage, "input_tokens") + number(usage, "cache_read_input_tokens") + number(usage, "cache_creation_input_tokens"),
	}
	for _, block := range message.Get("content").Array() {
		switch kind := block.Get("type").Str; kind {
		case "thinking", "text":
			reply.Blocks = append(reply.Blocks, Block{Type: kind, Text: block.Get(kind).Str})
		case "tool_use":
			reply.Blocks = append(reply.Blocks, Block{Type: kind, ID: strings.Clone(block.Get("id").Str), Name: block.Get("name").Str, Input: object(block, "input")})
		}
	}
	return reply
}

func parseToolResults(event gjson.Result) ToolResults {
	results := ToolResults{Parent: event.Get("parent_tool_use_id").Str}
	for _, block := range event.Get("message.content").Array() {
		if block.Get("type").Str == "tool_result" {
			results.Results = append(results.Results, ToolResult{block.Get("tool_use_id").Str, ContentText([]byte(block.Get("content").Raw)), block.Get("is_error").Bool()})
		}
	}
	return results
}

func parseRequest(id string, request gjson.Result) Message {
	switch request.Get("subtype").Str {
	case "can_use_tool":
		return PermissionRequest{
			RequestID: id, ToolUseID: request.Get("tool_use_id").Str, Tool: request.Get("tool_name").Str, Input: object(request, "input"),
			Reason: request.Get("decision_reason").Str, Subagent: request.Get("agent_id").Exists(),
			OnceOnly:  request.Get("suppress_always_allow_rule").Bool(),
			suggested: request.Get(`permission_suggestions.#(type=="addRules")#|#(behavior=="allow")#.rules|@flatten`).Array(),
		}
	case "hook_callback":
		return HookCall{id, request.Get("callback_id").Str, request.Get("input.tool_use_id").Str, object(request, "input")}
	}
	return UnknownRequest{id}
}

// ContentText returns the text of a message or tool result, which is a string or a list of blocks.
func ContentText(content []byte) string {
	s := jsonscan.New(content)
	if s.Peek() != '[' {
		return s.Value().String()
	}
	var parts []string
	for range s.Array() {
		var typ, text jsonscan.Raw
		for key := range s.Object() {
			switch string(key) {
			case "type":
				typ = s.Value()
			case "text":
				text = s.Value()
			}
		}
		switch kind := typ.String(); kind {
		case "text":
			parts = append(parts, text.String())
		case "image", "document":
			parts = append(parts, "["+kind+"]")
		}
	}
	return strings.Join(parts, "\n")
}

func number(parent gjson.Result, key string) int { return int(parent.Get(key).Int()) }

func object(parent gjson.Result, key string) json.RawMessage {
	if value := parent.Get(key); value.IsObject() {
		return json.RawMessage(value.Raw)
	}
	return json.RawMessage("{}")
}
