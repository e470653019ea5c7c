package skill

import (
	"bytes"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"perclst/lib/disk"
)

// Matching backtracks, so a pattern with more of these than anyone needs matches nothing.
const (
	maxBraces = 8
	maxStars  = 24
)

// locate returns file relative to base, if it is inside it as written or once links are resolved.
func locate(base, file string) (string, bool) {
	if !filepath.IsAbs(file) {
		return "", false
	}
	if relative, inside := disk.Within(base, file); inside {
		return relative, true
	}
	return disk.Within(disk.Real(base), disk.Real(file))
}

// match applies patterns as Claude Code does: like .gitignore, but ignoring case.
// The last pattern that matches decides, and a matching folder takes in all below it.
func match(patterns []string, base, file string) (matched bool, why string) {
	relative, inside := locate(base, file)
	if !inside {
		return false, "the file is outside " + base
	}
	why = "no match in " + strings.Join(patterns, ", ")
	segments := strings.Split(strings.ToLower(relative), "/")
	for i := range segments {
		for _, pattern := range patterns {
			glob, negated := strings.CutPrefix(strings.ToLower(pattern), "!")
			if !matchOne(glob, strings.Join(segments[:i+1], "/"), i < len(segments)-1) {
				continue
			}
			if matched, why = !negated, "matches "+pattern; negated {
				why = "excluded by " + pattern
			}
		}
		if matched {
			break
		}
	}
	return matched, why
}

func matchOne(glob, path string, isDir bool) bool {
	glob, dirOnly := strings.CutSuffix(strings.TrimSuffix(glob, "/**"), "/")
	if dirOnly && !isDir || strings.Count(glob, "{") > maxBraces || strings.Count(glob, "*") > maxStars {
		return false
	}
	if !strings.Contains(glob, "/") {
		path = filepath.Base(path)
	}
	return doublestar.MatchUnvalidated(strings.TrimPrefix(glob, "/"), path)
}

// ruledOut reports from the start of a SKILL.md, without parsing its YAML, that its paths
// cannot match a lower-case path: each has a word that the path lacks. When in doubt it says no. It changes start.
func ruledOut(start []byte, path string) bool {
	end := bytes.Index(start, []byte("\n---"))
	if end < 0 || !bytes.HasPrefix(start, []byte("---")) {
		return false
	}
	for i, c := range start[:end] {
		if c-'A' < 26 {
			start[i] += 'a' - 'A'
		}
	}
	header := string(start[:end])
	_, section, found := strings.Cut(header, "\npaths:")
	if !found {
		return !strings.Contains(header, "paths")
	}
	if strings.Contains(section, " *") && strings.Contains(header, " &") || strings.Contains(section, "!!") || strings.Contains(section, "paths") {
		return false // an alias, a tag or a second key
	}
	first := true
	for line := range strings.SplitSeq(section, "\n") {
		if !first && strings.Contains(line, ":") && unicode.IsLetter(rune(line[0])) {
			break // the next key
		}
		first = false
		for pattern := range strings.SplitSeq(line, ",") {
			if pattern = strings.TrimSpace(pattern); strings.HasPrefix(pattern, `["`) {
				pattern = pattern[1:]
			}
			if pattern != "" && !hasOtherWord(pattern, path) {
				return false
			}
		}
	}
	return true
}

// hasOtherWord reports whether the literal start of a pattern has a word that path lacks.
func hasOtherWord(pattern, path string) bool {
	if end := strings.IndexAny(pattern, `#[{\&`); end >= 0 {
		pattern = pattern[:end]
	}
	for word := range strings.FieldsFuncSeq(pattern, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if !strings.Contains(path, strings.ToLower(word)) {
			return true
		}
	}
	return false
}
