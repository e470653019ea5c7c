package claude

import (
	"crypto/rand"
	"encoding/json"
	"strings"

	"perclst/lib/event"
	"perclst/lib/jsonline"
)

// CloseInput tells claude that no more prompts will come.
func (p *Process) CloseInput() { p.post(nil) }

// fields is a line of claude's protocol on its way out.
type fields map[string]any

func (p *Process) send(line fields) {
	encoded, err := jsonline.Marshal(line)
	if err != nil {
		panic(err) // only our own values and JSON that was already validated come here
	}
	p.post(encoded)
}

func (p *Process) request(request fields) {
	p.send(fields{"type": "control_request", "request_id": rand.Text(), "request": request})
}

func (p *Process) answer(response fields) {
	p.send(fields{"type": "control_response", "response": response})
}

// Hook asks for a callback on an event whose subject matches.
type Hook struct {
	Matcher   string   `json:"matcher"`
	Callbacks []string `json:"hookCallbackIds"`
}

// Initialize comes before the first prompt. Claude otherwise resumes with the
// system prompt that the session began with; refresh makes it use this one.
func (p *Process) Initialize(appendedPrompt string, refresh bool, hooks Hooks) {
	request := fields{"subtype": "initialize"}
	if appendedPrompt != "" {
		request["appendSystemPrompt"] = appendedPrompt
	}
	if refresh {
		request["systemPromptSnapshot"] = false
	}
	if hooks != nil {
		request["hooks"] = hooks
	}
	p.request(request)
}

// Prompt starts a turn. Claude looks for /commands and @files only in the last
// block of a message, so data, which goes before it, stays plain text.
func (p *Process) Prompt(uuid, data, prompt string) {
	var content any = prompt
	if data != "" {
		content = []fields{{"type": "text", "text": data}, {"type": "text", "text": prompt}}
	}
	line := fields{"type": "user", "message": fields{"role": "user", "content": content}}
	if uuid != "" {
		line["uuid"] = uuid
	}
	p.send(line)
}

// Steer gives claude a message for the model. If no turn is running, it starts one.
func (p *Process) Steer(uuid, text string, when event.Timing) {
	if strings.HasPrefix(strings.TrimSpace(text), "/") { // it is for the model, and no /command
		text = "Message: " + text
	}
	line := fields{"type": "user", "uuid": uuid, "message": fields{"role": "user", "content": text}}
	switch when {
	case event.Now:
		line["priority"] = "now"
	case event.After:
		line["priority"] = "later"
	}
	p.send(line)
}

// WithoutMentions keeps claude from inlining the files that text names with an @.
func WithoutMentions(text string) string { return strings.ReplaceAll(text, "@", "(at)") }

// Remind starts a turn with words that are not the user's. Newer versions record it as part of the turn before.
func (p *Process) Remind(uuid, text string) {
	message := fields{"role": "user", "content": text}
	p.send(fields{"type": "user", "uuid": uuid, "isSynthetic": true, "message": message})
}

// AskSettings is answered by an InEffect.
func (p *Process) AskSettings() { p.request(fields{"subtype": "get_settings"}) }

// Interrupt ends the turn and its tools.
func (p *Process) Interrupt() { p.request(fields{"subtype": "interrupt"}) }

// AskCost is answered by a Cost, except on old versions.
func (p *Process) AskCost() { p.request(fields{"subtype": "get_usage"}) }

// AskRoundedCost is AskCost to the nearest cent or better. It is cheap enough to repeat: for the exact figure,
// claude may also fetch the account's limits.
func (p *Process) AskRoundedCost() { p.request(fields{"subtype": "get_session_cost"}) }

// StopTask ends a background task.
func (p *Process) StopTask(id string) { p.request(fields{"subtype": "stop_task", "task_id": id}) }

// Respond answers a request.
func (p *Process) Respond(requestID string, response any) {
	p.answer(fields{"subtype": "success", "request_id": requestID, "response": response})
}

// Refuse answers a request that perclst does not know.
func (p *Process) Refuse(r UnknownRequest) {
	p.answer(fields{"subtype": "error", "request_id": r.RequestID, "error": "unsupported request"})
}

// Allow lets a tool run with input, and from now on all that rules cover.
func (p *Process) Allow(requestID string, input json.RawMessage, rules []string) {
	response := fields{"behavior": "allow", "updatedInput": input}
	var added []fields
	for _, rule := range rules {
		tool, content := SplitRule(rule)
		entry := fields{"toolName": tool}
		if content != "" {
			entry["ruleContent"] = content
		}
		added = append(added, entry)
	}
	if added != nil {
		response["updatedPermissions"] = []fields{
			{"type": "addRules", "behavior": "allow", "destination": "session", "rules": added},
		}
	}
	p.Respond(requestID, response)
}

// Deny refuses a tool call; the model gets message as its result.
func (p *Process) Deny(requestID, message string) {
	p.Respond(requestID, fields{"behavior": "deny", "message": message})
}
