package spec

import (
	"cmp"
	"encoding/json"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/text"
)

// reader takes the value of one key.
type reader func(*node)

// readers has a reader for each key that an object may have.
type readers map[string]reader

func ignore(*node) {}

// fields hands each field of an object to its reader. An empty field counts as absent.
func (l *loader) fields(n *node, what, required string, known readers) {
	if !l.expect(n, object, what) {
		return
	}
	seen := map[string]bool{}
	for _, field := range n.items {
		if l.full() {
			return
		}
		key := strings.ToLower(field.key)
		read := known[key]
		switch {
		case read == nil:
			l.fail(l.at(field), "unknown key %q in %s; %s", text.Head(field.key, 60), what, suggestKey(key, known))
		case seen[key]:
			l.fail(l.at(field), "the key %q is given twice", key)
		case field.shape != null:
			seen[key] = true
			read(field)
		}
	}
	if !seen[required] {
		l.fail(l.at(n), "%s needs %q", what, required)
	}
}

// expect notes a problem unless n has the wanted shape, and returns whether it has.
func (l *loader) expect(n *node, wanted shape, what string) bool {
	if n.shape != wanted {
		l.fail(l.at(n), "%s must be %s, not %s", what, wanted, n.shape)
	}
	return n.shape == wanted
}

func (l *loader) text(value *string) reader {
	return func(n *node) {
		what := cmp.Or(n.key, "each item")
		if l.expect(n, str, what) && (strings.TrimSpace(n.text) == "" || strings.Contains(n.text, "\x00")) {
			l.fail(l.at(n), "%s must not be blank or hold a NUL", what)
		}
		*value = n.text
	}
}

// texts keeps an empty list apart from none: it takes a session's allowed tools away.
func (l *loader) texts(values *[]string) reader {
	return func(n *node) {
		if l.expect(n, list, n.key) {
			*values = make([]string, len(n.items))
			for i, item := range n.items {
				l.text(&(*values)[i])(item)
			}
		}
	}
}

func (l *loader) flag(value *bool) reader {
	return func(n *node) {
		switch strings.ToLower(n.text) {
		case "true", "yes", "on":
			*value = true
		case "false", "no", "off":
		default:
			l.fail(l.at(n), "%s must be true or false", n.key)
		}
	}
}

// optionalFlag keeps false apart from absent.
func (l *loader) optionalFlag(value **bool) reader {
	return func(n *node) {
		*value = new(bool)
		l.flag(*value)(n)
	}
}

// scalar reads a number or a length of time, quoted or not.
func (l *loader) scalar(value any) reader {
	return func(n *node) {
		written := []byte(n.text)
		if !json.Valid(written) || n.text == "null" { // such as 30m
			written, _ = json.Marshal(n.text) // a string always encodes
		}
		if err := json.Unmarshal(written, value); err != nil {
			l.fail(l.at(n), "%s %s", n.key, cli.Explain(err))
		}
	}
}
