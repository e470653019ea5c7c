package transcript

import (
	"bytes"
	"regexp"
	"strings"
	"sync"

	"perclst/lib/cli"
)

const redacted = "[REDACTED]"

// assigned is what follows the name in NAME=value, "name": "value" and the like.
const assigned = `\w*["']?\s*[=:]\s*["']([^\s"'$<{][^"'\n]{5,})["']`

// bare is the same without quotes. It takes only a long value with a digit, which the name of a type or a variable is not.
const bare = `[=:] ?([\w/+-]{12,}\d[\w/+=-]*|[\w/+-]*\d[\w/+=-]{12,})`

// shapes are the secrets that are known by their look. Each starts with literal
// text, which the search skips to. If one has a group, that is the secret part.
var shapes = []string{
	`sk-[\w-]{20,}`, `k_(?:live|test)_(\w{16,})`, `gh[pousr]_\w{30,}`, `github_pat_\w{30,}`, `glpat-[\w-]{20,}`, `npm_[A-Za-z0-9]{36}`, `hf_[A-Za-z0-9]{30,}`,
	`xox[abeprs]-[\w-]{10,}`, `AKIA[0-9A-Z]{16}`, `ASIA[0-9A-Z]{16}`, `AIza[\w-]{35}`, `eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*`,
	`-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----(?s:.*?-----END [A-Z ]*-----|.*)`,
	`earer ([\w.~+/=-]{16,})`, `uthorization: Basic ([\w+/=]{8,})`, `://[^\s/:@"']*:([^\s/@"']{3,})@`,
	`PASSW\w*\s?[=:]\s?([^\s"'$<{]{6,})`, `SECRET\w*\s?[=:]\s?([^\s"'$<{]{8,})`, `TOKEN=([^\s"'$<{]{8,})`, `_KEY=([^\s"'$<{]{8,})`,
	`secret_access_key\s*=\s*([\w/+]{16,})`, `password=([^\s"'$<{&,)]{6,})`,
	`assword: ([^\s"'$<{]*\d[^\s"'$<{]{3,}|[^\s"'$<{]{3,}\d)`, `api_key` + bare, `api-key` + bare, `Api-Key` + bare, `API-Key` + bare, `_KEY` + bare, `TOKEN` + bare, `_token` + bare, `Token` + bare, `ecret` + bare,
	`_token` + assigned, `Token` + assigned, `ya29\.[\w-]{20,}`,
	`PASSW` + assigned, `SECRET` + assigned, `TOKEN` + assigned, `API_KEY` + assigned,
	`assword` + assigned, `ecret` + assigned, `api_key` + assigned, `apiKey` + assigned,
}

// Redactor takes secrets out of text.
type Redactor struct {
	rules   []rule
	anchors sieve // by rule, and after them the escapes that may hide one
}

type rule struct {
	pattern func() *regexp.Regexp
	anchor  []byte // a line without it holds no match; nil if any line may
	builtIn bool
}

// NewRedactor knows the common shapes and the user's regular expressions.
func NewRedactor(patterns []string) (*Redactor, error) {
	r := new(Redactor)
	for _, shape := range shapes { // most are never needed, and compiling all takes longer than a small file
		compile := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(shape) })
		r.rules = append(r.rules, rule{compile, []byte(shape[:strings.IndexAny(shape, `\[(`)]), true})
	}
	for _, source := range patterns {
		pattern, err := regexp.Compile(source)
		if err != nil {
			return nil, cli.Errorf(cli.Usage, "--pattern: %v", err)
		}
		if pattern.MatchString("") {
			return nil, cli.Errorf(cli.Usage, "--pattern %q matches empty text", source)
		}
		prefix, _ := pattern.LiteralPrefix()
		r.rules = append(r.rules, rule{func() *regexp.Regexp { return pattern }, plainPrefix(prefix), false})
	}
	for i, rule := range r.rules {
		r.anchors.add(i, rule.anchor)
	}
	r.anchors.add(len(r.rules), []byte(`\/`))
	r.anchors.add(len(r.rules)+1, []byte(`\u00`))
	return r, nil
}

// plainPrefix returns the start of text that JSON writers do not escape.
func plainPrefix(text string) []byte {
	if end := strings.IndexFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"\<>&'`, r) }); end >= 0 {
		text = text[:end]
	}
	return []byte(text)
}

// candidates returns the rules that might match in some JSON text.
func (r *Redactor) candidates(encoded []byte) []rule {
	found := r.anchors.find(encoded)
	perhaps := func(i int) bool { return found&sieveBit(i) != 0 }
	disguised := perhaps(len(r.rules)) && bytes.Contains(encoded, []byte(`\/`)) || perhaps(len(r.rules)+1) && escapesLetters(encoded)
	var rules []rule
	for i, rule := range r.rules {
		if disguised || perhaps(i) && bytes.Contains(encoded, rule.anchor) {
			rules = append(rules, rule)
		}
	}
	return rules
}

func escapesLetters(encoded []byte) bool {
	for _, rest := range bytes.Split(encoded, []byte(`\u00`))[1:] {
		if len(rest) > 0 && rest[0] >= '2' && rest[0] <= '7' {
			return true
		}
	}
	return false
}

// Text returns text without its secrets.
func (r *Redactor) Text(text string) string { return redact(r.rules, text) }

func redact(rules []rule, text string) string {
	for _, rule := range rules {
		if !strings.Contains(text, string(rule.anchor)) {
			continue
		}
		var out strings.Builder
		copied := 0
		for _, match := range rule.pattern().FindAllStringSubmatchIndex(text, -1) {
			start, end := match[0], match[1]
			if rule.builtIn && len(match) > 2 {
				start, end = match[2], match[3]
			} else if rule.builtIn && start > 0 && isLetter(text[start-1]) && (start < 2 || text[start-2] != '\\') {
				continue // the "sk-" of "task-…"
			}
			out.WriteString(text[copied:start] + redacted)
			copied = end
		}
		if copied > 0 {
			text = out.String() + text[copied:]
		}
	}
	return text
}

func isLetter(b byte) bool { return (b|0x20)-'a' < 26 }
