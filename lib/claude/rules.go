package claude

import (
	"strings"

	"perclst/lib/cli"
)

// SplitRule splits "Bash(npm test)" into the tool and the rest.
func SplitRule(rule string) (tool, content string) {
	tool, content, _ = strings.Cut(rule, "(")
	return tool, strings.TrimSuffix(content, ")")
}

// CleanRules returns rules as claude will honour them. It ignores, without a word, one
// that is unbalanced or in the wrong case, and a Write rule with a path. In a
// list of denials, that would let through what the user forbade.
func CleanRules(written []string, deny bool) (rules []string, err error) {
	tools := []string{"Agent", "Bash", "Edit", "Glob", "Grep", "NotebookEdit", "Read", "Skill", "Task", "WebFetch", "WebSearch", "Write"}
	for _, list := range written {
		if unescaped := strings.NewReplacer(`\(`, "", `\)`, "").Replace(list); strings.Count(unescaped, "(") != strings.Count(unescaped, ")") {
			return nil, cli.Errorf(cli.InvalidInput, "the tool rule %q has unbalanced parentheses", list)
		}
		depth := 0
		for rule := range strings.FieldsFuncSeq(list, func(r rune) bool {
			switch r {
			case '(':
				depth++
			case ')':
				depth--
			}
			return depth == 0 && (r == ',' || r == ' ')
		}) {
			tool, content := SplitRule(rule)
			if tool == "" {
				return nil, cli.Errorf(cli.InvalidInput, "the tool rule %q names no tool; write it as Tool(pattern), with no space", list)
			}
			switch tool = cli.Spelling(tool, tools); {
			case deny && content == "*" || content == "" && !strings.Contains(rule, "("):
				rules = append(rules, tool)
			case deny && Writes(tool):
				rules = append(rules, "Edit("+content+")")
			default:
				rules = append(rules, tool+rule[len(tool):])
			}
		}
	}
	return rules, nil
}
