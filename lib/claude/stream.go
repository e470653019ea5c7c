package claude

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/jsonscan"
)

// Message is one line of claude's output: one of the types in this package.
type Message any

// Reply is part of a model's reply.
type Reply struct {
	ID      string
	Parent  string // the tool call that started this subagent, if it is one's
	Model   string
	Blocks  []Block
	Context int    // tokens in the request
	Error   string // claude's name for an API failure; the reply is then its own

	Synthetic bool           // claude wrote it, and no model
	Command   *CommandOutput // if it is the output of a /command
}

// Block is thinking, text or a tool call.
type Block struct {
	Type, Text string
	ID, Name   string
	Input      json.RawMessage
}

// IsCall reports whether the block calls a tool.
func (b Block) IsCall() bool { return b.Type == "tool_use" }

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

// Nudge is text that claude sent the main agent in the user's name.
type Nudge struct{ Text string }

// Taken says that a prompt or a message has become part of the conversation.
type Taken struct{ UUID string }

// UsageLimit says that a subscription's limit is used up.
type UsageLimit struct{ ResetsAt time.Time }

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

// parseCostText reads the total from the text of /cost.
func parseCostText(report string) (cost Cost, found bool) {
	firstLine, _, _ := strings.Cut(report, "\n")
	_, amount, _ := strings.Cut(firstLine, " cost:") // "Total" or "Estimated" comes before
	_, err := fmt.Sscanf(strings.TrimSpace(amount), "$%f", &cost.TotalUSD)
	return cost, err == nil && cost.TotalUSD >= 0 && cost.TotalUSD < math.MaxFloat32
}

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
		return parseUser(event)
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
		if total, found := parseCostText(event.Get("response.response.text").Str); found {
			return total
		}
		if settings := event.Get("response.response.effective"); settings.Exists() {
			return parseInEffect(settings, event.Get("response.response.sources"))
		}
	case "auth_status":
		if failure := event.Get("error").Str; failure != "" {
			return Warning{"claude_warning", "signing in failed: " + failure}
		}
	case "tool_progress", "keep_alive":
		return Heartbeat{}
	case "rate_limit_event":
		info := event.Get("rate_limit_info")
		if info.Get("status").Str == "rejected" && info.Get("resetsAt").Int() > 0 {
			return UsageLimit{time.Unix(info.Get("resetsAt").Int(), 0).UTC()}
		}
	}
	return Progress{}
}

func parseReply(event gjson.Result) Reply {
	message := event.Get("message")
	reply := Reply{
		ID: strings.Clone(message.Get("id").Str), Parent: event.Get("parent_tool_use_id").Str,
		Model: message.Get("model").Str, Error: event.Get("error").Str,
		Context: ContextOf([]byte(message.Get("usage").Raw)), Synthetic: message.Get("model").Str == "<synthetic>",
	}
	for _, block := range message.Get("content").Array() {
		switch kind := block.Get("type").Str; kind {
		case "thinking", "text":
			reply.Blocks = append(reply.Blocks, Block{Type: kind, Text: block.Get(kind).Str})
		case "tool_use":
			reply.Blocks = append(reply.Blocks, Block{
				Type: kind, ID: strings.Clone(block.Get("id").Str),
				Name: block.Get("name").Str, Input: object(block, "input"),
			})
		}
	}
	if reply.Synthetic && reply.Error == "" {
		text := ContentText([]byte(message.Get("content").Raw))
		// An outcome is given only for a command that did not do its job. Old versions have only the wording.
		failed := commandOutput(event.Get("local_command_source").Str).Failed ||
			event.Get("local_command_outcome").Exists() ||
			!event.Get("local_command_source").Exists() && strings.HasPrefix(text, "Error")
		reply.Command = &CommandOutput{Text: text, Failed: failed}
	}
	return reply
}

func parseUser(event gjson.Result) Message {
	results := ToolResults{Parent: event.Get("parent_tool_use_id").Str}
	for _, block := range event.Get("message.content").Array() {
		if block.Get("type").Str == "tool_result" {
			results.Results = append(results.Results, ToolResult{
				ID:      block.Get("tool_use_id").Str,
				Content: ContentText([]byte(block.Get("content").Raw)),
				IsError: block.Get("is_error").Bool(),
			})
		}
	}
	if results.Results != nil || results.Parent != "" {
		return results
	}
	text := ContentText([]byte(event.Get("message.content").Raw))
	if strings.HasPrefix(text, "<local-command-std") {
		return commandOutput(text)
	}
	// Old versions take the error of a failed compaction for its summary.
	if opening, summary, _ := strings.Cut(text, "\n\n"); strings.HasPrefix(opening, "This session is being continued") {
		line, _, _ := strings.Cut(summary, "\n")
		if strings.HasPrefix(strings.TrimPrefix(line, "Failed to authenticate. "), "API Error: ") {
			return CommandOutput{Text: line, Failed: true}
		}
	}
	if event.Get("isReplay").Bool() {
		return Taken{strings.Clone(event.Get("uuid").Str)}
	}
	return Nudge{text}
}

func parseRequest(id string, request gjson.Result) Message {
	switch request.Get("subtype").Str {
	case "can_use_tool":
		return parsePermissionRequest(id, request)
	case "hook_callback":
		return HookCall{
			RequestID: id, Callback: request.Get("callback_id").Str,
			ToolUseID: request.Get("input.tool_use_id").Str, Input: object(request, "input"),
		}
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
