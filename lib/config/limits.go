package config

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Limits end a run early. Zero is "not set here", and a negative value is off.
type Limits struct {
	MaxMessages      int `json:"max_messages,omitempty"`
	MaxContextTokens int `json:"max_context_tokens,omitempty"`
}

func (l *Limits) keys() []key {
	return []key{
		{name: "limits.max_messages", value: &l.MaxMessages, widens: loosens(l.MaxMessages)},
		{name: "limits.max_context_tokens", value: &l.MaxContextTokens, widens: loosens(l.MaxContextTokens)},
	}
}

// loosens lets any project tighten a limit of the user's, but only a trusted one lift it.
func loosens(limit int) func(gjson.Result) bool {
	return func(value gjson.Result) bool { return limit > 0 && (value.Int() <= 0 || value.Int() > int64(limit)) }
}

// Fields points to each limit by its key.
func (l *Limits) Fields() map[string]any {
	fields := map[string]any{}
	for _, k := range l.keys() {
		fields[strings.TrimPrefix(k.name, "limits.")] = k.value
	}
	return fields
}
