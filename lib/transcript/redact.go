package transcript

import (
	"io"
	"slices"
	"strings"

	"perclst/lib/jsonscan"
)

// structural are the fields that hold a transcript together, or are not text. A user's pattern may well match them.
var structural = []string{
	"type", "subtype", "role", "uuid", "parentUuid", "logicalParentUuid", "leafUuid", "sessionId", "id", "tool_use_id", "toolUseID", "name", "model",
	"sourceToolAssistantUUID", "requestId", "promptId", "agentId", "timestamp", "version", "signature", "media_type", "data", "base64",
	"headUuid", "anchorUuid", "tailUuid", "uuids", "allUuids", "stop_reason",
}

// Write writes f with the secrets gone from every string of every record: claude stores most text two or three times.
func (r *Redactor) Write(w io.Writer, f *File) error {
	return f.rewrite(w, func(record *record, e *edits) bool {
		rules := r.candidates(e.line)
		s := jsonscan.New(e.line)
		redactValue(&s, rules, false, e)
		// The API checks a thinking block's signature, so one cannot be edited, only removed.
		e.removeBlocks(record.blocks, func(b *block) bool {
			return rules != nil && isThinking(b) && redact(rules, b.text.String()) != b.text.String()
		})
		return true
	})
}

// redactValue spares no field of a tool's input or output, where any key may be the tool's own.
func redactValue(s *jsonscan.Scanner, rules []rule, toolData bool, e *edits) {
	switch s.Peek() {
	case '"':
		value := s.Value()
		if rules == nil {
			return
		}
		text := value.String()
		if clean := redact(rules, text); clean != text {
			e.replace(value, quote(clean))
		}
	case '[':
		for range s.Array() {
			redactValue(s, rules, toolData, e)
		}
	default:
		for key := range s.Object() {
			name := string(key)
			if toolData && s.Peek() == '"' && namesASecret(name) {
				if value := s.Value(); len(value.Inner()) >= 6 {
					e.replace(value, quote(redacted))
				}
				continue
			}
			// A progress record's "data" is an object, where an image's is a string.
			if spared := s.Peek() != '{' && slices.Contains(structural, name); !spared || toolData && name != "base64" && name != "agentId" {
				redactValue(s, rules, toolData || name == "input" || name == "toolUseResult", e)
			}
		}
	}
}

func namesASecret(key string) bool {
	key = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(key), "_", ""), "-", "")
	return slices.ContainsFunc([]string{"password", "passwd", "secret", "token", "apikey", "accesskey", "privatekey", "authorization"},
		func(ending string) bool { return strings.HasSuffix(key, ending) })
}
