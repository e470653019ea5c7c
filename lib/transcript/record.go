package transcript

import (
	"bytes"
	"cmp"
	"time"

	"perclst/lib/claude"
	"perclst/lib/jsonscan"
)

type raw = jsonscan.Raw

// kind is what a record means for a conversation.
type kind uint8

const (
	other        kind = iota // any tree record that is none of these
	side                     // has no place in the tree
	prompt                   // typed by a person
	command                  // a slash command, typed by a person
	queued                   // a prompt sent during a turn
	interruption             // Ctrl-C
	injected                 // other text in the user's name: a caveat, a command's output, a task's report
	summary                  // of what was compacted
	result                   // of a tool call
	reply                    // one block of a model's reply, or a line that claude wrote in its name
	attachment
	progress
	boundary // of a compaction
)

// record is the fields of a line that perclst reads. They point into the line.
type record struct {
	typ, uuid, parent, logicalParent raw
	sessionID, cwd                   raw
	messageID, model, agentID        raw
	toolUseResult, usageText         raw
	leaf, cost                       raw
	content                          raw // if it is a string
	blocks                           []block
	self                             id
	at                               int64 // Unix milliseconds; 0 if unknown
	usage                            claude.CallUsage

	kind      kind
	sidechain bool // it is a subagent's
	explicit  bool // a last-prompt whose leaf holds even if that has children
	finished  bool // the reply has a stop reason
	manual    bool // a compaction that the user asked for
	inherited bool // claude copied it from the session that this one was forked from
	capped    bool // the reply hit the output cap, so the next one goes on from it
}

// block is one item of a message's content.
type block struct {
	whole, typ, id, name, text, input, content raw
	isError                                    bool
}

func (b *block) is(typ string) bool { return string(b.typ.Inner()) == typ }

func (r *record) is(typ string) bool { return string(r.typ.Inner()) == typ }

// synthetic reports whether claude wrote a reply itself, as it does for an API error.
func (r *record) synthetic() bool { return string(r.model.Inner()) == "<synthetic>" }

// lastSecond ends the year 9999, after which a time cannot be printed.
const lastSecond = 253402300799

func timeOf(milliseconds int64) time.Time {
	if milliseconds == 0 {
		return time.Time{}
	}
	return time.UnixMilli(milliseconds).UTC()
}

// millisecondsOf reads a timestamp. It returns 0 for one that is malformed or cannot be printed.
func millisecondsOf(timestamp raw) int64 {
	var at time.Time
	if err := at.UnmarshalText(timestamp.Inner()); err != nil || at.Unix() <= 0 || at.Unix() > lastSecond {
		return 0
	}
	return at.UnixMilli()
}

func (r *record) time() time.Time { return timeOf(r.at) }

// replyID groups the lines of one API response.
func (r *record) replyID() id { return cmp.Or(idOf(r.messageID), r.self) }

func parseRecord(line []byte, r *record) error {
	*r = record{blocks: r.blocks[:0]}
	var isMeta, isSummary, fromTask, isQueued, isBoundary bool
	s := jsonscan.New(line)
	for key := range s.Object() {
		switch string(key) {
		case "type":
			r.typ = s.Value()
		case "uuid":
			r.uuid = s.Value()
			r.self = idOf(r.uuid)
		case "parentUuid":
			r.parent = s.Value()
		case "logicalParentUuid":
			r.logicalParent = s.Value()
		case "sessionId":
			r.sessionID = s.Value()
		case "requestSessionId":
			r.inherited = true
		case "cwd":
			r.cwd = s.Value()
		case "timestamp":
			r.at = millisecondsOf(s.Value())
		case "isSidechain":
			r.sidechain = s.Value().True()
		case "isMeta":
			isMeta = s.Value().True()
		case "isCompactSummary":
			isSummary = s.Value().True()
		case "subtype":
			isBoundary = string(s.Value().Inner()) == "compact_boundary"
		case "compactMetadata":
			r.manual = string(s.Field("trigger").Inner()) == "manual"
		case "origin":
			fromTask = string(s.Field("kind").Inner()) == "task-notification"
		case "leafUuid":
			r.leaf = s.Value()
		case "explicit":
			r.explicit = s.Value().True()
		case "totalCostUSD":
			r.cost = s.Value()
		case "toolUseResult":
			start := s.Pos()
			r.agentID = s.Field("agentId")
			r.toolUseResult = line[start:s.Pos()]
		case "attachment":
			isQueued = r.parseAttachment(&s)
		case "message":
			r.parseMessage(&s, line)
		}
	}
	switch string(r.typ.Inner()) {
	case "user":
		r.kind = r.userKind(isSummary, isMeta || fromTask)
	case "assistant":
		r.kind = reply
	case "attachment":
		r.kind = attachment
		if isQueued {
			r.kind = queued
		}
	case "progress":
		r.kind = progress
	default:
		if isBoundary {
			r.kind = boundary
		} else if r.uuid == nil || r.parent == nil {
			r.kind = side
		}
	}
	return s.End()
}

func (r *record) parseAttachment(s *jsonscan.Scanner) (isQueued bool) {
	var typ, mode raw
	for key := range s.Object() {
		switch string(key) {
		case "type":
			typ = s.Value()
		case "commandMode":
			mode = s.Value()
		case "prompt":
			r.content = s.Value()
		}
	}
	return string(typ.Inner()) == "queued_command" && string(mode.Inner()) == "prompt"
}

func (r *record) parseMessage(s *jsonscan.Scanner, line []byte) {
	for key := range s.Object() {
		switch string(key) {
		case "id":
			r.messageID = s.Value()
		case "model":
			r.model = s.Value()
		case "stop_reason":
			reason := s.Value().Inner()
			r.finished = reason != nil
			r.capped = string(reason) == "max_tokens" || string(reason) == "model_context_window_exceeded"
		case "usage":
			start := s.Pos()
			r.usage = claude.ReadUsage(s)
			r.usageText = line[start:s.Pos()]
		case "content":
			if s.Peek() == '"' {
				r.content = s.Value()
			} else {
				r.blocks = parseBlocks(s, line, r.blocks)
			}
		}
	}
}

func parseBlocks(s *jsonscan.Scanner, text []byte, blocks []block) []block {
	for range s.Array() {
		var b block
		start := s.Pos()
		for key := range s.Object() {
			switch string(key) {
			case "type":
				b.typ = s.Value()
			case "id", "tool_use_id":
				b.id = s.Value()
			case "name":
				b.name = s.Value()
			case "text", "thinking":
				b.text = s.Value()
			case "input":
				b.input = s.Value()
			case "content":
				b.content = s.Value()
			case "is_error":
				b.isError = s.Value().True()
			}
		}
		b.whole = text[start:s.Pos()]
		blocks = append(blocks, b)
	}
	return blocks
}

// userKind tells what a person typed from the rest that is stored in the user's name.
func (r *record) userKind(isSummary, isMeta bool) kind {
	opening := r.content
	for i := range r.blocks {
		if r.blocks[i].is("tool_result") {
			return result
		}
		if opening == nil && r.blocks[i].is("text") {
			opening = r.blocks[i].text
		}
	}
	text := opening.Inner()
	if len(text) > 0 && text[0] == '\\' { // another writer may have escaped the <
		text = []byte(opening.String())
	}
	starts := func(prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
	switch {
	case isSummary:
		return summary
	case isMeta, starts("<task-notification>"), starts("<local-command-"), starts("<bash-"):
		return injected
	case starts("[Request interrupted"):
		return interruption
	case starts("<command-name>"), starts("<command-message>"):
		return command
	}
	return prompt
}
