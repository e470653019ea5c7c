package claude

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"perclst/lib/disk"
)

const maxAlternatives = 256

var (
	pathLabel    = regexp.MustCompile(`^(file_path|notebook_path|path)\s*:\s*`)
	homeVariable = regexp.MustCompile(`^(\$HOME|\$\{HOME\}|~)(/|$)`)
	pathRoot     = regexp.MustCompile(`^(//|~/|\./|/)`)
	alternatives = regexp.MustCompile(`\{[^{}]*,[^{}]*\}`)
)

// pathRules cleans a rule about files. Claude looks for paths only in Read and Edit rules, which cover
// all the tools that read or write, and matches them like .gitignore.
func pathRules(tool, content string, deny bool) ([]string, error) {
	covering := "Read"
	if Writes(tool) {
		covering = "Edit"
	}
	pattern := strings.TrimSpace(content)
	if !deny && strings.HasPrefix(content, "//") {
		pattern = content // FileRule's, where a blank at the end is part of the name
	}
	patterns, err := expandBraces(unquoted(pathLabel.ReplaceAllString(pattern, "")))
	if err != nil {
		return nil, err
	}
	var rules []string
	for _, pattern := range patterns {
		pattern, err := cleanPath(pattern)
		if err != nil {
			return nil, err
		}
		if deny {
			rules = append(rules, rulesFor(covering, deniedPaths(pattern)...)...)
			continue
		}
		if err := checkAllowedPath(tool, covering, pattern); err != nil {
			return nil, err
		}
		rules = append(rules, rulesFor(covering, pattern)...)
	}
	return rules, nil
}

// expandBraces turns *.{a,b} into *.a and *.b.
func expandBraces(pattern string) ([]string, error) {
	var expanded []string
	for pending := []string{pattern}; len(pending) > 0; pending = pending[1:] {
		next := pending[0]
		at := alternatives.FindStringIndex(next)
		if at == nil {
			expanded = append(expanded, next)
			continue
		}
		for choice := range strings.SplitSeq(next[at[0]+1:at[1]-1], ",") {
			pending = append(pending, strings.TrimSpace(next[:at[0]]+strings.TrimSpace(choice)+next[at[1]:]))
		}
		if len(pending)+len(expanded) > maxAlternatives {
			return nil, fmt.Errorf("its braces stand for more than %d paths", maxAlternatives)
		}
	}
	return expanded, nil
}

func cleanPath(pattern string) (string, error) {
	pattern = homeVariable.ReplaceAllString(pattern, "~/")
	if prefix, found := strings.CutSuffix(pattern, ":*"); found { // a command's way to say "and what follows"
		pattern = prefix + "*"
	}
	switch {
	case pattern == "":
		return "", errors.New("it names no path")
	case slices.Contains(strings.Split(pattern, "/"), ".."):
		return "", errors.New("claude does not follow .. in a rule; write the absolute path, starting with //")
	case strings.HasPrefix(pattern, "$PWD"), strings.HasPrefix(pattern, "${"), strings.HasPrefix(pattern, "$CLAUDE_"):
		return "", errors.New("claude expands no variables in a rule; start the path with ./, ~/ or //")
	}
	root := pathRoot.FindString(pattern)
	rest := strings.TrimPrefix(path.Clean("/"+pattern[len(root):]), "/")
	switch {
	case rest == "" && root == "":
		return "./**", nil
	case rest == "":
		return root + "**", nil
	case strings.HasSuffix(pattern, "/"):
		return root + rest + "/", nil
	}
	return root + rest, nil
}

// deniedPaths adds the absolute reading of a path with one slash, which to claude starts at the project.
func deniedPaths(pattern string) []string {
	pattern = withoutCuts(pattern, "?")
	if first, _ := leadingFolders(pattern); first != "" && disk.Exists("/"+first) {
		return []string{pattern, "/" + pattern}
	}
	return []string{pattern}
}

func checkAllowedPath(tool, covering, pattern string) error {
	first, second := leadingFolders(pattern)
	ofTheMachine := slices.Contains([]string{"tmp", "etc", "home", "Users", "usr", "var", "opt", "root"}, first)
	outside := strings.HasPrefix(pattern, "//") || strings.HasPrefix(pattern, "~/")
	switch {
	case ofTheMachine, second != "" && disk.Exists("/"+first+"/"+second):
		return fmt.Errorf("to claude one slash starts at the project; write /%s for the absolute path, or .%s",
			pattern, pattern)
	case cutByClaude.MatchString(pattern):
		return errors.New("claude ends a rule at its inner parenthesis; write ? for each one")
	// In the project, reading is free and Write can make any edit, so there the covering rule grants no more.
	case tool != covering && (outside || tool == "NotebookEdit" && !strings.HasSuffix(pattern, ".ipynb")):
		return fmt.Errorf("claude takes no path for %s; %s(%s) allows it, with the tools like it",
			tool, covering, pattern)
	}
	return nil
}

// leadingFolders returns the first two names in a path that starts with just one slash.
func leadingFolders(pattern string) (first, second string) {
	rest, rooted := strings.CutPrefix(pattern, "/")
	if !rooted || strings.HasPrefix(rest, "/") {
		return "", ""
	}
	first, rest, _ = strings.Cut(rest, "/")
	second, _, _ = strings.Cut(rest, "/")
	return first, second
}

// folderPattern is how a denial of a path under dir starts.
func folderPattern(dir string) string {
	literal := strings.NewReplacer("[", "?", "]", "?", "(", "?", ")", "?", `\`, "?") // each would be syntax in a rule
	return "/" + literal.Replace(strings.TrimSuffix(dir, "/")) + "/"
}

// DenialsFrom returns the denials of relative paths as they read from root. Claude reads them from where it started.
func DenialsFrom(root string, written []string) []string {
	cleaned, _ := CleanRules(written, true) // the run's own check reports a bad one
	var rules []string
	for _, rule := range cleaned {
		tool, pattern := SplitRule(rule)
		start := pathRoot.FindString(pattern)
		isPath := (tool == "Read" || tool == "Edit") && pattern != "" && !picksByParameter(tool, pattern)
		if !isPath || start == "//" || start == "~/" {
			continue
		}
		if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") { // a bare name matches at any depth
			pattern = "**/" + pattern
		}
		rules = append(rules, rulesFor(tool, folderPattern(root)+pattern[len(start):])...)
	}
	return rules
}
