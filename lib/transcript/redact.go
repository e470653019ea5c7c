package transcript

import (
	"io"
	"regexp"

	"perclst/lib/fault"
	"perclst/lib/jsonscan"
	"perclst/lib/secret"
)

// Redactor takes secrets out of text.
type Redactor struct {
	patterns []*regexp.Regexp
}

// NewRedactor hides what lib/secret finds, and what the user's regular expressions match.
func NewRedactor(patterns []string) (*Redactor, error) {
	r := new(Redactor)
	for _, source := range patterns {
		pattern, err := regexp.Compile(source)
		if err != nil {
			return nil, fault.Errorf(fault.Usage, "--pattern: %v", err)
		}
		if pattern.MatchString("") {
			return nil, fault.Errorf(fault.Usage, "--pattern %q matches empty text", source)
		}
		r.patterns = append(r.patterns, pattern)
	}
	return r, nil
}

// Text returns text without its secrets.
func (r *Redactor) Text(text string) string { return r.field("", text) }

func (r *Redactor) field(name, text string) string {
	// The user's patterns are written for the original text, so they go first.
	for _, pattern := range r.patterns {
		if pattern.MatchString(text) {
			text = pattern.ReplaceAllLiteralString(text, secret.Mark)
		}
	}
	return secret.HideField(name, text)
}

// Write writes f with the secrets gone from every string of every record: claude stores most text two or three times.
func (r *Redactor) Write(w io.Writer, f *File) error {
	return f.rewrite(w, func(record *record, e *edits) bool {
		walk := redaction{redactor: r, scanner: jsonscan.New(e.line), edits: e}
		walk.value("", false)
		// The API checks a thinking block's signature, so one cannot be edited, only removed.
		e.removeBlocks(record.blocks, func(b *block) bool { return isThinking(b) && r.changes(b.text.String()) })
		return true
	})
}

func (r *Redactor) changes(text string) bool { return r.field("thinking", text) != text }

// redaction is the walk through one record.
type redaction struct {
	redactor *Redactor
	scanner  jsonscan.Scanner
	edits    *edits
}

// value redacts the next value, which is that of the field with this name, or an item of it.
func (w *redaction) value(name string, inToolData bool) {
	switch first := w.scanner.Peek(); {
	case first == '{':
		w.object(inToolData)
	case first == '[':
		for range w.scanner.Array() {
			w.value(name, inToolData)
		}
	case first == '"':
		value := w.scanner.Value()
		text := value.String()
		if clean := w.redactor.field(name, text); clean != text {
			w.edits.replace(value, quote(clean))
		}
	case inToolData: // a password may be a number
		value := w.scanner.Value()
		if secret.HideField(name, string(value)) == secret.Mark {
			w.edits.replace(value, quote(secret.Mark))
		}
	default:
		w.scanner.Value()
	}
}

func (w *redaction) object(inToolData bool) {
	var label string // lists of headers and of variables have the form {"name": …, "value": …}
	for key := range w.scanner.Object() {
		// A progress record's "data" is an object, where an image's is a string.
		if w.scanner.Peek() != '{' && isSpared(key, inToolData) {
			continue
		}
		name := string(key)
		if inToolData {
			w.key(key, name)
		}
		switch {
		case inToolData && (name == "name" || name == "key") && w.scanner.Peek() == '"':
			ahead := w.scanner
			label = ahead.Value().String()
		case name == "value" && label != "":
			name = label
		}
		w.value(name, inToolData || name == "input" || name == "toolUseResult" || name == "structuredContent")
	}
}

// key redacts a key of a tool's own data, such as one in a table of tokens.
func (w *redaction) key(key []byte, text string) {
	clean := w.redactor.Text(text)
	if clean == text {
		return
	}
	line := w.edits.line
	start := offsetIn(line, key)
	if start < 0 || start >= len(line) || &line[start] != &key[0] { // a key with escapes is a decoded copy
		return
	}
	quoted := quote(clean)
	w.edits.replace(key, quoted[1:len(quoted)-1])
}

// isSpared reports whether a field holds a transcript together, or is not text. A user's pattern may well match it.
// In a tool's input or output, nearly any key may be the tool's own.
func isSpared(key []byte, inToolData bool) bool {
	switch string(key) {
	case "base64", "agentId":
		return true
	case "type", "subtype", "role", "name", "model", "timestamp", "version", "stop_reason",
		"id", "uuid", "parentUuid", "logicalParentUuid", "leafUuid", "headUuid", "anchorUuid", "tailUuid", "uuids",
		"allUuids", "sessionId", "session_id", "requestSessionId", "requestId", "promptId", "sourceToolAssistantUUID",
		"tool_use_id", "toolUseID", "media_type", "data",
		"signature", "encrypted_content", "encrypted_index", "encrypted_stdout":
		return !inToolData
	}
	return false
}
