package claude

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"perclst/lib/cli"
)

// ruleParameters are the inputs by which a denial can pick calls, as Tool(name:value). Claude ignores that form
// for the command, path or URL that a tool's own patterns are about.
var ruleParameters = map[string]string{
	"Agent":        "description prompt subagent_type model effort run_in_background name team_name mode isolation",
	"Bash":         "timeout description run_in_background dangerouslyDisableSandbox",
	"PowerShell":   "timeout description run_in_background dangerouslyDisableSandbox",
	"Edit":         "old_string new_string replace_all",
	"Glob":         "pattern",
	"Grep":         "pattern glob output_mode context type head_limit offset multiline -A -B -C -n -i -o",
	"NotebookEdit": "cell_id new_source cell_type edit_mode",
	"Read":         "offset limit pages allow_large",
	"Skill":        "skill args",
	"WebFetch":     "prompt offset",
	"WebSearch":    "query",
	"Write":        "content",
}

var (
	parameterPattern = regexp.MustCompile(`^([\w-]+)\s*:`)
	innerPrefixMark  = regexp.MustCompile(`:+\* `)
	hostPattern      = regexp.MustCompile(`^([\pL\pN*_.-]+|\[[0-9A-Fa-f:.]+\])$`)
	// Claude takes any closing parenthesis for the end of a rule, and then splits the list at a space or comma.
	cutByClaude = regexp.MustCompile(`\)[^(]*[ ,]`)
)

// cleanPattern returns the rules that stand for tool(content).
func cleanPattern(tool, content string, deny bool) ([]string, error) {
	pattern := strings.TrimSpace(content)
	if tool == "Task" {
		tool = "Agent"
	}
	if picksByParameter(tool, pattern) {
		if !deny {
			return nil, errors.New("claude only denies by a parameter's value, and never allows by it")
		}
		return rulesFor(tool, withoutCuts(pattern, "*")), nil
	}
	switch tool {
	case "Bash", "PowerShell":
		return commandRules(tool, content, deny)
	case "Read", "Glob", "Grep", "LS", "NotebookRead", "Edit", "Write", "MultiEdit", "NotebookEdit":
		return pathRules(tool, content, deny)
	case "WebFetch":
		return domainRules(pattern, deny)
	case "Agent", "Skill":
		return nameRules(tool, pattern, deny)
	}
	if tool == "WebSearch" || tool == "Monitor" || strings.HasPrefix(tool, "mcp__") {
		return nil, fmt.Errorf("%s takes no such pattern; write the name alone", tool)
	}
	return rulesFor(tool, pattern), nil
}

func rulesFor(tool string, patterns ...string) []string {
	rules := make([]string, len(patterns))
	for i, pattern := range patterns {
		rules[i] = tool + "(" + pattern + ")"
	}
	return rules
}

func picksByParameter(tool, pattern string) bool {
	found := parameterPattern.FindStringSubmatch(pattern)
	if found == nil || tool == "Bash" && pattern == "timeout:*" { // that is also a command
		return false
	}
	if names, known := ruleParameters[tool]; known {
		return slices.Contains(strings.Fields(names), found[1])
	}
	return tool == "Monitor" || strings.HasPrefix(tool, "mcp__")
}

// withoutCuts puts a wildcard for each parenthesis of a pattern that claude would cut in two.
func withoutCuts(pattern, wildcard string) string {
	if !cutByClaude.MatchString(pattern) {
		return pattern
	}
	return strings.NewReplacer(`\(`, wildcard, `\)`, wildcard, "(", wildcard, ")", wildcard).Replace(pattern)
}

// unquoted drops the quotes around a whole pattern, which claude would look for.
func unquoted(pattern string) string {
	for _, quote := range []string{`"`, "'"} {
		if strings.Count(pattern, quote) == 2 &&
			strings.HasPrefix(pattern, quote) && strings.HasSuffix(pattern, quote) {
			return strings.TrimSpace(pattern[1 : len(pattern)-1])
		}
	}
	return pattern
}

func commandRules(tool, content string, deny bool) ([]string, error) {
	command := strings.TrimSpace(content)
	if rest, found := strings.CutPrefix(command, "command:"); found && rest != "*" {
		command = strings.TrimSpace(rest)
	}
	if deny {
		command = unquoted(command)
	}
	prefix, isPrefix := strings.CutSuffix(command, ":*")
	prefix = strings.TrimSpace(prefix)
	if strings.Trim(prefix, ":*") == "" && (isPrefix || prefix == "") {
		return nil, fmt.Errorf("it names no command; for every command, write %s", tool)
	}
	if isPrefix {
		command = prefix + ":*"
	}
	if deny {
		return rulesFor(tool, deniedCommands(command)...), nil
	}
	if cutByClaude.MatchString(command) {
		if strings.Contains(command, "*") {
			return nil, errors.New("claude ends a rule at its inner parenthesis; end the pattern with * before it")
		}
		return rulesFor(tool, literal(strings.NewReplacer(`\(`, "(", `\)`, ")").Replace(command), "*")), nil
	}
	if strings.Contains(command, "%") && strings.TrimSpace(content) == command && !isPrefix {
		return rulesFor(tool, content), nil // ExactRule's, which is compared whole
	}
	return rulesFor(tool, command), nil
}

// deniedCommands returns a command pattern with the spellings that claude needs to match what it means.
func deniedCommands(command string) []string {
	command = withoutCuts(command, "*")
	commands := []string{command}
	prefix, isPrefix := strings.CutSuffix(strings.Join(strings.Fields(command), " "), ":*")
	prefix = innerPrefixMark.ReplaceAllString(prefix, "* ") // only at the end does :* stand for any arguments
	switch {
	case !isPrefix:
		return append(commands, prefix)
	case strings.Contains(prefix, "*"): // before :* a star is no wildcard
		return append(commands, prefix, prefix+" *")
	}
	return append(commands, prefix+":*")
}

func domainRules(pattern string, deny bool) ([]string, error) {
	address := unquoted(pattern)
	for _, label := range []string{"domain:", "url:"} {
		if strings.HasPrefix(strings.ToLower(address), label) {
			address = strings.TrimSpace(address[len(label):])
		}
	}
	if hostPattern.MatchString(address) {
		return rulesFor("WebFetch", "domain:"+strings.ToLower(address)), nil
	}
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	parsed, err := url.Parse(strings.TrimSuffix(address, ":*"))
	if !deny || err != nil || !hostPattern.MatchString(parsed.Hostname()) {
		return nil, errors.New("claude matches only a whole host, written WebFetch(domain:example.com)")
	}
	return rulesFor("WebFetch", "domain:"+strings.ToLower(parsed.Hostname())), nil
}

// nameRules cleans the rules that name subagents or skills.
func nameRules(tool, pattern string, deny bool) ([]string, error) {
	var patterns []string
	for name := range strings.SplitSeq(pattern, ",") {
		name = unquoted(strings.TrimSpace(name))
		exact := name
		parameter := "subagent_type:"
		if tool == "Skill" {
			exact = strings.TrimSpace(strings.TrimSuffix(strings.TrimSuffix(name, ":*"), " *"))
			parameter = "skill:"
		}
		switch {
		case name == "" || strings.ContainsAny(name, "()"):
			return nil, fmt.Errorf("write it as %s(NAME)", tool)
		case strings.Contains(exact, "*") && !deny:
			return nil, errors.New("claude allows no names by a wildcard; name each one")
		case strings.Contains(exact, "*"):
			patterns = append(patterns, parameter+strings.TrimPrefix(exact, "/"))
		case deny && tool == "Agent":
			builtIn := []string{"Explore", "Plan", "general-purpose", "statusline-setup", "claude-code-guide"}
			patterns = append(patterns, name, cli.Spelling(name, builtIn))
		default:
			patterns = append(patterns, name)
		}
	}
	return rulesFor(tool, patterns...), nil
}
