package transcript

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"perclst/lib/batch"
	"perclst/lib/claude"
	"perclst/lib/event"
)

// Turn is a prompt and all that followed it, up to the next.
type Turn struct {
	Index     int          `json:"index"` // 0 is the newest; rewinding by it keeps this turn as the last
	Time      time.Time    `json:"time"`
	PromptID  string       `json:"prompt_uuid,omitempty"`
	Prompt    string       `json:"prompt"`
	Queued    []string     `json:"queued_prompts,omitempty"`
	Thinking  []string     `json:"thinking"`
	ToolCalls []*ToolCall  `json:"tool_calls"`
	Answer    string       `json:"answer"`
	Files     []string     `json:"files"` // changed by Write and Edit
	Usage     event.Tokens `json:"usage"`
	Compacted bool         `json:"compacted"`
	// Steps is everything after the prompt, in order.
	Steps []Step `json:"-"`
}

// ToolCall is a call with its result, which is nil if it never got one.
type ToolCall struct {
	ID      string          `json:"id"`
	Name    string          `json:"name"`
	Input   json.RawMessage `json:"input"`
	Result  *string         `json:"result"`
	IsError bool            `json:"is_error"`
}

// Step is one thing that happened in a turn.
type Step struct {
	Type string // thinking, text, tool, prompt or note
	Text string
	Call *ToolCall
}

// Detail is how much of a turn to read.
type Detail int

// Each Detail reads what the one before it does, and more.
const (
	PromptOnly Detail = iota
	Words             // what the person and the model said
	Changes           // and the files changed
	Everything
)

func (d Detail) wants(n *node) bool {
	switch n.kind {
	case prompt, command, queued, boundary, interruption:
		return true
	case reply, result:
		return d == Everything || d >= Words && n.says && n.kind == reply || d >= Changes && n.writes
	}
	return false
}

// Turn reads the turn with this index, 0 being the newest.
func (t *Tree) Turn(index int, detail Detail) (*Turn, error) {
	nodes := t.nodesOf(index)
	b := turnBuilder{
		Turn:  &Turn{Index: index, Thinking: []string{}, ToolCalls: []*ToolCall{}, Files: []string{}},
		calls: map[string]*ToolCall{}, usage: map[id]event.Tokens{},
	}
	var r record
	var buffer []byte
	for _, i := range nodes {
		n := &t.nodes[i]
		if n.sidechain != t.sidechain || !detail.wants(n) {
			continue
		}
		buffer = slices.Grow(buffer[:0], int(n.length))[:n.length]
		if _, err := t.file.file.ReadAt(buffer, n.offset); err != nil || parseRecord(buffer, &r) != nil {
			return nil, fmt.Errorf("%s changed while it was being read", t.file.where(int(n.number)))
		}
		b.add(n, &r)
	}
	changed := map[string]bool{}
	for _, call := range b.ToolCalls {
		if !claude.Writes(call.Name) || call.IsError {
			continue
		}
		if file := claude.FileOf(call.Name, call.Input); !changed[file] {
			b.Files = append(b.Files, file)
			changed[file] = true
		}
	}
	for _, tokens := range b.usage {
		b.Usage.Add(tokens)
	}
	return b.Turn, nil
}

type turnBuilder struct {
	*Turn
	calls    map[string]*ToolCall
	usage    map[id]event.Tokens
	answerOf id
	capped   bool // the answer goes on in the next reply
}

func (b *turnBuilder) step(typ, text string) { b.Steps = append(b.Steps, Step{Type: typ, Text: text}) }

func (b *turnBuilder) add(n *node, r *record) {
	if b.Time.IsZero() || n.beginsTurn() {
		b.Time = n.time()
		b.PromptID = r.uuid.String()
	}
	switch r.kind {
	case prompt:
		b.Prompt = r.typedFirst()
	case command:
		b.Prompt = strings.TrimSpace(between(r.text(), "command-name") + " " + between(r.text(), "command-args"))
	case queued:
		b.Queued = append(b.Queued, r.text())
		b.step("prompt", r.text())
	case interruption:
		b.step("note", "interrupted")
	case boundary:
		b.Compacted = true
		b.step("note", "context compacted")
	case reply:
		b.reply(r)
	case result:
		for _, block := range r.blocks {
			if call := b.calls[block.id.String()]; call != nil && block.is("tool_result") {
				call.Result = new(claude.ContentText(block.content))
				call.IsError = block.isError
			}
		}
	}
}

func (b *turnBuilder) reply(r *record) {
	if r.synthetic() {
		if text := r.text(); text != "No response requested." {
			b.step("note", text) // an API error
		}
		return
	}
	b.usage[r.replyID()] = r.usage.Total()
	if r.content != nil {
		b.say(r, r.content.String())
	}
	for _, block := range r.blocks {
		switch text := block.text.String(); {
		case block.is("text") && text != "":
			b.say(r, text)
		case block.is("thinking") && text != "":
			b.Thinking = append(b.Thinking, text)
			b.step("thinking", text)
		case block.is("tool_use"):
			input := json.RawMessage(slices.Clone(block.input))
			call := &ToolCall{ID: block.id.String(), Name: block.name.String(), Input: input}
			b.calls[call.ID] = call
			b.ToolCalls = append(b.ToolCalls, call)
			b.Steps = append(b.Steps, Step{Type: "tool", Call: call})
		}
	}
}

// say makes the text of the last reply the answer, together with those that it continues.
func (b *turnBuilder) say(r *record, text string) {
	b.step("text", text)
	switch {
	case b.Answer != "" && b.answerOf == r.replyID():
		b.Answer += "\n" + text
	case b.capped:
		b.Answer += text
	default:
		b.Answer = text
	}
	b.answerOf = r.replyID()
	b.capped = r.capped
}

// typedFirst returns a prompt's text. Data such as piped input is sent ahead of what was typed, and shown after it.
func (r *record) typedFirst() string {
	last := len(r.blocks) - 1
	if last < 1 || !r.blocks[0].is("text") || !r.blocks[last].is("text") {
		return r.text()
	}
	data := record{blocks: r.blocks[:last]}
	return r.blocks[last].text.String() + "\n" + data.text()
}

func (r *record) text() string {
	if r.content != nil {
		return claude.ContentText(r.content)
	}
	list := []byte{'['}
	for _, block := range r.blocks {
		list = append(append(list, block.whole...), ',')
	}
	return claude.ContentText(append(list[:max(1, len(list)-1)], ']'))
}

func between(text, tag string) string {
	_, rest, _ := strings.Cut(text, "<"+tag+">")
	inner, _, _ := strings.Cut(rest, "</"+tag+">")
	return inner
}

// Indexes lists the turns from the oldest to the newest.
func (t *Tree) Indexes() []int {
	indexes := make([]int, t.Len())
	for i := range indexes {
		indexes[i] = t.Len() - 1 - i
	}
	return indexes
}

// WriteTurns writes what format makes of each of these turns, in order, reading several at once.
func (t *Tree) WriteTurns(w io.Writer, indexes []int, detail Detail, format func(*Turn) ([]byte, error)) error {
	out := bufio.NewWriterSize(w, writeSize)
	err := batch.Ordered(indexes, func(index int) ([]byte, error) {
		turn, err := t.Turn(index, detail)
		if err != nil {
			return nil, err
		}
		return format(turn)
	}, func(_ int, formatted []byte) error {
		_, err := out.Write(formatted)
		return err
	})
	return flushAfter(out, err)
}
