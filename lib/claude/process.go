package claude

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"perclst/lib/cli"
	"perclst/lib/proc"
)

// MaxLine is the longest line of claude's output that is read.
const MaxLine = 256 << 20

// Process is a running claude -p.
type Process struct {
	*proc.Child
	// Messages closes when claude's output ends. After that ReadErr says whether it was cut short.
	Messages <-chan Message
	ReadErr  error
	// Mark is carried by claude and by every tool that it runs.
	Mark proc.Mark

	stderr proc.Tail
	outbox chan []byte // nil closes claude's stdin
}

// Start starts claude in a process group of its own, so that Ctrl-C reaches it
// only as an interrupt request: on SIGINT it would exit 0.
func Start(o Options) (*Process, error) {
	path, err := Find(o.Command)
	if err != nil {
		return nil, err
	}
	messages := make(chan Message)
	p := &Process{Messages: messages, Mark: proc.NewMark(), outbox: make(chan []byte, 1024)}
	cmd := exec.Command(path, o.headlessArgs()...)
	cmd.Dir, cmd.Stderr = o.Dir, &p.stderr
	cmd.Env = append(cmd.Environ(), "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1", p.Mark.Env())
	// A session of its own also keeps the agent's tools away from the terminal where questions are answered.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	readEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer readEnd.Close()
	cmd.Stdin = readEnd
	if p.Child, err = proc.Start(cmd); err != nil {
		stdin.Close()
		return nil, fmt.Errorf("start claude: %w", err)
	}
	go func() {
		for line := range p.outbox {
			if line == nil {
				stdin.Close()
			}
			_, _ = stdin.Write(line) // a claude that stopped reading shows in how it ends
		}
	}()
	go func() {
		defer close(messages)
		defer p.Output.Close()
		lines := bufio.NewScanner(p.Output)
		lines.Buffer(make([]byte, 64<<10), MaxLine)
		for lines.Scan() {
			if message := Parse(lines.Bytes()); message != nil {
				messages <- message
			}
		}
		p.ReadErr = lines.Err()
	}()
	return p, nil
}

// Stderr returns the end of what claude wrote there. Call it once claude has exited.
func (p *Process) Stderr() string { return p.stderr.String() }

// CloseInput tells claude that no more prompts will come.
func (p *Process) CloseInput() { p.outbox <- nil }

// fields is a line of claude's protocol on its way out.
type fields map[string]any

func (p *Process) send(line fields) {
	encoded, err := cli.Marshal(line)
	if err != nil {
		panic(err) // only our own values and JSON that was already validated come here
	}
	p.outbox <- encoded
}

func (p *Process) request(request fields) {
	p.send(fields{"type": "control_request", "request_id": rand.Text(), "request": request})
}

// Hook asks for a callback on an event whose subject matches.
type Hook struct {
	Matcher   string   `json:"matcher"`
	Callbacks []string `json:"hookCallbackIds"`
}

// Initialize comes before the first prompt. Claude otherwise resumes with the
// system prompt that the session began with; refresh makes it use this one.
func (p *Process) Initialize(appendedPrompt string, refresh bool, hooks map[string][]Hook) {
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

// Interrupt ends the turn and its tools.
func (p *Process) Interrupt() { p.request(fields{"subtype": "interrupt"}) }

// AskCost is answered by a Cost, except on old versions.
func (p *Process) AskCost() { p.request(fields{"subtype": "get_usage"}) }

// StopTask ends a background task.
func (p *Process) StopTask(id string) { p.request(fields{"subtype": "stop_task", "task_id": id}) }

// Respond answers a request.
func (p *Process) Respond(requestID string, response any) {
	p.send(fields{"type": "control_response", "response": fields{"subtype": "success", "request_id": requestID, "response": response}})
}

// Refuse answers a request that perclst does not know.
func (p *Process) Refuse(r UnknownRequest) {
	p.send(fields{"type": "control_response", "response": fields{"subtype": "error", "request_id": r.RequestID, "error": "unsupported request"}})
}

// Allow lets a tool run with input, and from now on all that rules cover.
func (p *Process) Allow(requestID string, input json.RawMessage, rules []string) {
	response := fields{"behavior": "allow", "updatedInput": input}
	var added []fields
	for _, rule := range rules {
		entry := fields{}
		tool, content := SplitRule(rule)
		if entry["toolName"] = tool; content != "" {
			entry["ruleContent"] = content
		}
		added = append(added, entry)
	}
	if added != nil {
		response["updatedPermissions"] = []fields{{"type": "addRules", "behavior": "allow", "destination": "session", "rules": added}}
	}
	p.Respond(requestID, response)
}

// Deny refuses a tool call; the model gets message as its result.
func (p *Process) Deny(requestID, message string) {
	p.Respond(requestID, fields{"behavior": "deny", "message": message})
}
