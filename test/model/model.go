// Package model is a scripted stand-in for the Messages API, so that the real
// Claude Code runs on loopback with no account.
package model

import (
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

// Call is one tool call.
type Call struct {
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

// Step is one reply, or with Status one HTTP error.
type Step struct {
	Thinking    string            `json:"thinking,omitempty"`
	Text        string            `json:"text,omitempty"`
	Calls       []Call            `json:"calls,omitempty"`
	InputTokens int               `json:"input_tokens,omitempty"`
	Usage       json.RawMessage   `json:"usage,omitempty"` // replaces the usage that ends the reply
	StopReason  string            `json:"stop_reason,omitempty"`
	DelayMS     int               `json:"delay_ms,omitempty"`
	Status      int               `json:"status,omitempty"`
	ErrorType   string            `json:"error_type,omitempty"`
	Headers     map[string]string `json:"headers,omitempty"`
}

// Scene plays its steps in order after a prompt that contains Cue.
type Scene struct {
	Cue   string `json:"cue"`
	Steps []Step `json:"steps"`
}

// Server answers from its scenes, and with "ok" where none applies.
type Server struct {
	mu       sync.Mutex
	scenes   []Scene
	requests []Request
}

// On adds a scene. Where two cues match one prompt, the later scene wins.
func (s *Server) On(cue string, steps ...Step) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.scenes = append(s.scenes, Scene{cue, steps})
}

// Requests returns what claude has sent so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// ServeHTTP also serves as HTTPS_PROXY: a CONNECT is refused with everything else.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || r.Method != http.MethodPost || r.URL.Path != "/v1/messages" {
		http.NotFound(w, r)
		return
	}
	request := Request{gjson.ParseBytes(body)}
	s.mu.Lock()
	s.requests = append(s.requests, request)
	step := s.pick(request).naming(request)
	s.mu.Unlock()
	select {
	case <-time.After(time.Duration(step.DelayMS) * time.Millisecond):
		step.write(w, request.Get("model").Str)
	case <-r.Context().Done():
	}
}

// pick goes by the request's history and not by a counter, because retries,
// subagents and compaction interleave.
func (s *Server) pick(request Request) Step {
	replies := 0
	for _, message := range slices.Backward(request.Get("messages").Array()) {
		if message.Get("role").Str == "assistant" {
			replies++
			continue
		}
		for _, text := range slices.Backward(texts(message.Get("content"))) {
			if message.Get("role").Str != "user" || strings.HasPrefix(text, "<system-reminder>") {
				continue // claude's own words are no cue
			}
			for _, scene := range slices.Backward(s.scenes) {
				if !strings.Contains(text, scene.Cue) {
					continue
				}
				if replies < len(scene.Steps) {
					return scene.Steps[replies]
				}
				return Step{Text: "ok"}
			}
		}
	}
	return Step{Text: "ok"}
}

// TaskID in a call's input stands for the id that claude gave the newest background command.
const TaskID = "$TASK_ID"

var taskIDs = regexp.MustCompile(`background with ID: (\w+)`)

func (s Step) naming(request Request) Step {
	found := taskIDs.FindAllStringSubmatch(request.Raw, -1)
	if found == nil {
		return s
	}
	s.Calls = slices.Clone(s.Calls)
	for i, call := range s.Calls {
		s.Calls[i].Input = json.RawMessage(strings.ReplaceAll(string(call.Input), TaskID, found[len(found)-1][1]))
	}
	return s
}

// Request is the body of one API call.
type Request struct{ gjson.Result }

// System returns the system prompt.
func (r Request) System() string { return strings.Join(texts(r.Get("system")), "\n") }

// Conversation returns all text in the messages, tool results included.
func (r Request) Conversation() string {
	var all []string
	for _, message := range r.Get("messages").Array() {
		content := message.Get("content")
		all = append(all, texts(content)...)
		for _, result := range content.Get(`#(type=="tool_result")#.content`).Array() {
			all = append(all, texts(result)...)
		}
	}
	return strings.Join(all, "\n")
}

func texts(content gjson.Result) []string {
	if content.Type == gjson.String {
		return []string{content.Str}
	}
	var all []string
	for _, text := range content.Get(`#(type=="text")#.text`).Array() {
		all = append(all, text.Str)
	}
	return all
}
