// Package secret finds credentials in text: by their look, by the name that they are given, and by where they stand.
package secret

import (
	"slices"
	"strings"
)

// Mark stands in the place of a secret.
const Mark = "[REDACTED]"

// shortest is the length of the shortest value that is taken for a secret.
const shortest = 4

// Hide returns text with Mark for each secret.
func Hide(text string) string { return HideField("", text) }

// HideField is Hide for the value of a field, whose name may say that it is a secret, or that it is a hash or an id.
func HideField(name, text string) string {
	if len(text) < shortest {
		return text
	}
	f := finder{text: text, field: name}
	if mentionAfter(name, 0) >= 0 {
		f.checkValue(meaningOf(name), value{end: len(text), quoted: true})
	}
	f.findTokens()
	f.findNamedValues()
	f.findPrivateKeys()
	f.findURLPasswords()
	f.findCurlPasswords()
	return f.marked()
}

// finder collects the secrets of one text. They may overlap.
type finder struct {
	text  string
	field string
	found []span
}

type span struct{ start, end int }

func (f *finder) hide(start, end int) { f.found = append(f.found, span{start, end}) }

func (f *finder) marked() string {
	if len(f.found) == 0 {
		return f.text
	}
	slices.SortFunc(f.found, func(a, b span) int { return a.start - b.start })
	var out strings.Builder
	copied := 0
	for _, secret := range f.found {
		if secret.start >= copied {
			out.WriteString(f.text[copied:secret.start])
			out.WriteString(Mark)
		}
		copied = max(copied, secret.end)
	}
	out.WriteString(f.text[copied:])
	return out.String()
}
