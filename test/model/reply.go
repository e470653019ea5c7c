package model

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
)

// The usage that every reply reports.
const (
	InputTokens  = 100
	OutputTokens = 20
)

func (s Step) write(w http.ResponseWriter, modelName string) {
	for name, value := range s.Headers {
		w.Header().Set(name, value)
	}
	if s.Status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(s.Status)
		fmt.Fprintf(w, `{"type":"error","error":{"type":%s,"message":%s}}`, quote(s.ErrorType), quote(s.Text))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	event := func(kind, fields string, args ...any) {
		fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(fields, args...))
	}
	index := 0
	block := func(start string, deltas ...string) {
		event("content_block_start", `,"index":%d,"content_block":%s`, index, start)
		for _, delta := range deltas {
			event("content_block_delta", `,"index":%d,"delta":%s`, index, delta)
		}
		event("content_block_stop", `,"index":%d`, index)
		index++
	}

	event("message_start", `,"message":{"id":"msg_%s","type":"message","role":"assistant","model":%s,"content":[],`+
		`"usage":{"input_tokens":%d,"output_tokens":1,"cache_read_input_tokens":0,"cache_creation_input_tokens":0}}`,
		rand.Text(), quote(modelName), cmp.Or(s.InputTokens, InputTokens))
	if s.Thinking != "" {
		block(`{"type":"thinking","thinking":"","signature":""}`,
			`{"type":"thinking_delta","thinking":`+quote(s.Thinking)+`}`,
			`{"type":"signature_delta","signature":"c2NyaXB0ZWQ="}`)
	}
	if s.Text != "" {
		block(`{"type":"text","text":""}`, `{"type":"text_delta","text":`+quote(s.Text)+`}`)
	}
	stop := "end_turn"
	for _, call := range s.Calls {
		stop = "tool_use"
		block(`{"type":"tool_use","id":"toolu_`+rand.Text()+`","name":`+quote(call.Name)+`,"input":{}}`,
			`{"type":"input_json_delta","partial_json":`+quote(string(call.Input))+`}`)
	}
	usage := cmp.Or(string(s.Usage), fmt.Sprintf(`{"output_tokens":%d}`, OutputTokens))
	event("message_delta", `,"delta":{"stop_reason":%q},"usage":%s`, cmp.Or(s.StopReason, stop), usage)
	event("message_stop", "")
}

func quote(s string) string {
	encoded, _ := json.Marshal(s) // a string always encodes
	return string(encoded)
}

// Env is the whole environment for a run against the server at url. Nothing is
// inherited, so no real settings, login or transcripts are in reach.
func Env(url, home, path string) []string {
	return []string{
		"HOME=" + home,
		"PATH=" + path,
		"LANG=C.UTF-8",
		"TERM=xterm-256color",
		"ANTHROPIC_API_KEY=dummy-key",
		"ANTHROPIC_BASE_URL=" + url,
		"HTTPS_PROXY=" + url,
		"NO_PROXY=127.0.0.1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"GIT_CONFIG_NOSYSTEM=1",
	}
}
