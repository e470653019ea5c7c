package skill

import (
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"perclst/lib/disk"
)

// Matching backtracks and could take very long, so a pattern with more braces or stars than this matches nothing.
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

// match applies patterns as Claude Code does: like .gitignore, but ignoring case and Unicode form.
// The last pattern that matches decides, and a matching folder takes in all below it.
func match(patterns []string, base, file string) (matched bool, why string) {
	relative, inside := locate(base, file)
	if !inside {
		return false, "the file is outside " + base
	}
	why = "no match in " + strings.Join(patterns, ", ")
	segments := strings.Split(disk.Fold(relative), "/")
	for i := range segments {
		for _, pattern := range patterns {
			glob, negated := strings.CutPrefix(disk.Fold(pattern), "!")
			if !matchOne(glob, strings.Join(segments[:i+1], "/"), i < len(segments)-1) {
				continue
			}
			matched = !negated
			why = "matches " + pattern
			if negated {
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
