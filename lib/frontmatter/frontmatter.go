// Package frontmatter reads the YAML header of a skill or procedure.
package frontmatter

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
)

// Limits on a header. The YAML parser recurses, and expands aliases without bound.
const (
	maxSize    = 64 << 10
	maxNesting = 64
	maxAnchors = 8
)

// Header is the top level of a header, with keys in lower case and "_" for "-".
// Its values are what YAML made of other people's files, so they are untyped.
type Header map[string]any

// Parse splits a document with LF line ends into its header, if any, and its body.
// The body is valid even if the header is not.
func Parse(document string) (Header, string, error) {
	source, body := split(document)
	if strings.TrimSpace(source) == "" {
		return nil, body, nil
	}
	source = quoteLooseValues(strings.ReplaceAll(source, "\u00a0", " ")) // as pasted from a web page
	if err := checkLimits(source); err != nil {
		return nil, body, err
	}
	var fields map[string]any
	if err := yaml.UnmarshalWithOptions([]byte(source), &fields, yaml.AllowDuplicateMapKey()); err != nil {
		return nil, body, errors.New(yaml.FormatError(err, false, false))
	}
	header := Header{}
	// Of Paths and paths, claude reads the second. In sorted order that one comes last, and so wins.
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		header[normalKey(key)] = fields[key]
	}
	return header, body, nil
}

func normalKey(key string) string { return strings.ReplaceAll(strings.ToLower(key), "-", "_") }

// WrittenKeys lists, as a Header spells them, the top-level keys that a document's header has, repeats included.
// If the header is never closed, Parse takes it for the body, and this lists what looks like a key in all of it.
func WrittenKeys(document string) []string {
	source, _ := split(document + "\n---")
	var keys []string
	for line := range strings.Lines(source) {
		if key, _, isField := strings.Cut(line, ":"); isField && !strings.ContainsAny(key, " \t#") {
			keys = append(keys, normalKey(key))
		}
	}
	return keys
}

// split keeps the opening line as a blank one, so that YAML's line numbers are the file's.
func split(document string) (header, body string) {
	opening, rest, _ := strings.Cut(strings.TrimLeft(document, " \t\n"), "\n")
	if strings.TrimSpace(opening) != "---" {
		return "", document
	}
	end := 0
	for line := range strings.Lines(rest) {
		if strings.TrimRight(line, " \t\n") == "---" {
			return "\n" + rest[:end], rest[end+len(line):]
		}
		end += len(line)
	}
	return "", document
}

func checkLimits(source string) error {
	depth, deepest := 0, 0
	for _, b := range []byte(source) {
		switch b {
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth = max(depth-1, 0)
		}
	}
	anchors := strings.Count(source, ": &") + strings.Count(source, "- &")
	nestsLists := strings.Contains(source, strings.Repeat("- ", maxNesting))
	if len(source) > maxSize || deepest > maxNesting || nestsLists || anchors > maxAnchors {
		return fmt.Errorf("the header is past its limits of %d KB, %d levels and %d anchors",
			maxSize>>10, maxNesting, maxAnchors)
	}
	return nil
}

// quoteLooseValues quotes what people write unquoted and Claude Code accepts,
// though YAML does not: `description: use for: x` and `paths: **/*.go`.
func quoteLooseValues(source string) string {
	lines := strings.Split(source, "\n")
	inText := false // in the indented lines of a top-level scalar
	for i, line := range lines {
		content := strings.TrimLeft(line, " \t")
		isTopLevel := len(content) == len(line)
		key, rest, isField := strings.Cut(line, ": ")
		item, isItem := strings.CutPrefix(content, "- ")
		var value string
		switch {
		case isTopLevel && isField && !strings.ContainsAny(key, " #"):
			value = strings.TrimSpace(rest)
			inText = value != "" && value[0] != '#'
		case isTopLevel && strings.HasSuffix(strings.TrimSpace(line), ":"):
			inText = false
		case isItem && !inText && !isMapping(item):
			value = strings.TrimSpace(item)
			line = strings.ReplaceAll(line, "\t", "  ")
		}
		if at := strings.LastIndex(line, value); value != "" && at >= 0 {
			lines[i] = line[:at] + quoteLoose(value, strings.Contains(source, "&"+value[1:]))
		}
	}
	return strings.Join(lines, "\n")
}

// isMapping reports whether a list item starts with a key. A rule such as Bash(git commit -m fix: *) does not.
func isMapping(item string) bool {
	key, _, hasColon := strings.Cut(item+" ", ": ")
	return hasColon && strings.Count(key, "(") <= strings.Count(key, ")")
}

// quoteLoose returns one value in a form that YAML accepts. With hasAnchor, a value that starts with * is an alias.
func quoteLoose(value string, hasAnchor bool) string {
	bare, _, _ := strings.Cut(value, " #")
	bare = strings.TrimSpace(bare)
	switch first := value[0]; {
	case first == '[' && strings.HasSuffix(bare, "]") && !strings.ContainsAny(bare, `"'`):
		items := SplitCommas(bare[1 : len(bare)-1])
		for i, item := range items {
			items[i] = strconv.Quote(item)
		}
		return "[" + strings.Join(items, ",") + "]"
	case first == '"' || first == '\'':
		items := SplitCommas(bare)
		if len(items) > 1 && strings.HasSuffix(items[0], value[:1]) && len(items[0]) > 1 {
			return "[" + bare + "]" // "a", "b"
		}
		return value
	case first == '[' && strings.Contains(bare, "] ["), // argument-hint: [a] [b]
		first == '*' && !hasAnchor,
		first == '{' && !strings.Contains(bare, ":") && strings.Contains(bare, "}"),
		strings.ContainsRune("!@`%", rune(first)),
		!strings.ContainsRune("[{|>#&", rune(first)) && (strings.Contains(bare, ": ") || strings.HasSuffix(bare, ":")):
		return strconv.Quote(bare)
	}
	return value
}

// SplitCommas splits at the commas that are outside braces and parentheses.
func SplitCommas(s string) []string {
	var items []string
	depth, start := 0, 0
	for i, b := range []byte(s) {
		switch b {
		case '{', '(':
			depth++
		case '}', ')':
			depth = max(depth-1, 0)
		case ',':
			if depth == 0 {
				items = appendItem(items, s[start:i])
				start = i + 1
			}
		}
	}
	return appendItem(items, s[start:])
}

func appendItem(items []string, item string) []string {
	item = strings.TrimSpace(item)
	if item != "" {
		items = append(items, item)
	}
	return items
}

// String returns a scalar as text, or "" for anything else.
func (h Header) String(key string) string { return scalar(h[key]) }

// Is reports whether a key holds a boolean, in any of its spellings, with the wanted value.
func (h Header) Is(key string, wanted bool) bool {
	switch strings.ToLower(h.String(key)) {
	case "true", "yes", "on", "1":
		return wanted
	case "false", "no", "off", "0":
		return !wanted
	}
	return false
}

// List returns a YAML list or a comma-separated string as its items.
func (h Header) List(key string) []string {
	var items []string
	for _, value := range h.values(key) {
		items = append(items, SplitCommas(scalar(value))...)
	}
	return items
}

// Nests reports whether a key holds a mapping or a list of lists, which List would leave out.
func (h Header) Nests(key string) bool {
	return slices.ContainsFunc(h.values(key), func(value any) bool {
		switch value.(type) {
		case []any, map[string]any:
			return true
		}
		return false
	})
}

func (h Header) values(key string) []any {
	if values, isList := h[key].([]any); isList {
		return values
	}
	return []any{h[key]}
}

func scalar(value any) string {
	switch value.(type) {
	case nil, []any, map[string]any:
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(value))
}
