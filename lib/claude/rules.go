package claude

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"

	"perclst/lib/cli"
	"perclst/lib/fault"
)

// ruleTools are the tools that claude has or had. It takes each old name for the new one by itself.
var ruleTools = strings.Fields(`
	Agent Artifact AskUserQuestion Bash CronCreate CronDelete CronList Edit EnterPlanMode EnterWorktree ExitPlanMode
	ExitWorktree Glob Grep ListAgents ListMcpResourcesTool LSP Monitor NotebookEdit PowerShell Projects PushNotification
	Read ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RemoteTrigger REPL ReportFindings ScheduleWakeup
	SendMessage SendUserMessage SetGoal Skill StructuredOutput TaskCreate TaskGet TaskList TaskOutput TaskStop
	TaskUpdate TeamCreate TeamDelete TodoWrite ToolSearch WebFetch WebSearch Workflow Write

	AgentOutputTool BashOutput BashOutputTool Brief KillBash KillShell ListMcpResources ListPeers LS MultiEdit
	NotebookRead ProposeGoal ReadMcpResource ReadMcpResourceDir SlashCommand Task TodoRead`)

// otherNames are what other agents, and claude's own screen, call its tools.
var otherNames = map[string]string{
	"Shell": "Bash", "Terminal": "Bash", "Exec": "Bash", "Fetch": "WebFetch", "Search": "Grep", "Update": "Edit",
	"ReadFile": "Read", "FileRead": "Read", "WriteFile": "Write", "FileWrite": "Write", "EditFile": "Edit",
	"FileEdit": "Edit",
}

var (
	toolName   = regexp.MustCompile(`^[A-Z][a-z][A-Za-z0-9]+$`)
	mcpRule    = regexp.MustCompile(`^mcp__[\w.:*-]*[A-Za-z0-9*-]$`)
	mcpToolSet = regexp.MustCompile(`^mcp__[^*]+__`)
)

// SplitRule splits "Bash(npm test)" into the tool and the rest.
func SplitRule(rule string) (tool, content string) {
	tool, content, _ = strings.Cut(rule, "(")
	return tool, strings.TrimSuffix(content, ")")
}

// CleanRules returns rules as claude will honour them, or says why one can have no effect. Claude ignores such a
// rule without a word. A corrected denial may forbid more than was written; a corrected grant never allows more.
func CleanRules(written []string, deny bool) ([]string, error) {
	var rules []string
	for _, list := range written {
		items, err := splitRules(list)
		if err != nil {
			return nil, fault.Errorf(fault.InvalidInput, "the tool rule %q %v", list, err)
		}
		for _, item := range items {
			cleaned, err := cleanRule(item, deny)
			if err != nil {
				return nil, fault.Errorf(fault.InvalidInput, "the tool rule %q can have no effect: %v", item, err)
			}
			for _, rule := range cleaned {
				if !slices.Contains(rules, rule) {
					rules = append(rules, rule)
				}
			}
		}
	}
	return rules, nil
}

// UsableRules returns a list without the rules that CleanRules refuses, and the reason for each of those.
func UsableRules(list string, deny bool) (usable []string, problems []error) {
	items, err := splitRules(list)
	if err != nil { // it may hide good rules, so it stays, and CleanRules refuses it
		return []string{list}, nil
	}
	for _, item := range items {
		if _, err := CleanRules([]string{item}, deny); err != nil {
			problems = append(problems, err)
			continue
		}
		usable = append(usable, item)
	}
	if problems == nil {
		return []string{list}, nil
	}
	return usable, problems
}

// splitRules splits a list at the commas and blanks that are outside parentheses.
func splitRules(list string) ([]string, error) {
	var rules []string
	var rule strings.Builder
	depth, escaped, closed := 0, false, false
	for _, r := range list + " " {
		if depth == 0 && (r == ',' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r)) {
			if rule.Len() > 0 {
				rules = append(rules, rule.String())
			}
			rule.Reset()
			escaped, closed = false, false
			continue
		}
		switch {
		case r == ')' && depth == 0:
			return nil, errors.New("has unbalanced parentheses")
		case closed:
			return nil, errors.New("goes on after its closing parenthesis; put a comma between rules")
		case escaped:
		case r == '(' && rule.Len() == 0:
			return nil, errors.New("names no tool; write it as Tool(pattern), with no space")
		case r == '(':
			depth++
		case r == ')':
			depth--
			closed = depth == 0
		}
		escaped = r == '\\' && depth > 0 && !escaped
		rule.WriteRune(r)
	}
	if depth > 0 {
		return nil, errors.New("has unbalanced parentheses")
	}
	return rules, nil
}

func cleanRule(rule string, deny bool) ([]string, error) {
	name, content := SplitRule(rule)
	tool, err := cleanToolName(name, deny)
	if err != nil {
		return nil, err
	}
	switch pattern := strings.TrimSpace(content); {
	case name == rule, deny && (pattern == "" || pattern == "*"):
		return []string{tool}, nil
	case pattern == "": // claude would allow every call, though it is likely an unset variable
		return nil, fmt.Errorf("its pattern is empty; to allow every call, write %s", tool)
	case pattern == "*":
		return []string{tool + "(*)"}, nil
	case strings.Contains(tool, "*"):
		return nil, errors.New("a name with * takes no pattern")
	}
	rules, err := cleanPattern(tool, content, deny)
	if err != nil {
		return nil, err
	}
	for _, rule := range rules {
		_, pattern := SplitRule(rule)
		if _, err := splitRules(rule); err != nil || strings.TrimSpace(pattern) == "" {
			return nil, fmt.Errorf("it comes to %q, which claude cannot read", rule)
		}
	}
	return rules, nil
}

func cleanToolName(name string, deny bool) (string, error) {
	if strings.HasPrefix(strings.ToLower(name), "mcp") {
		return cleanMCPName("mcp"+name[len("mcp"):], deny)
	}
	if strings.Contains(name, "*") {
		return name, checkToolGlob(name, deny)
	}
	name = cli.Spelling(name, ruleTools)
	if slices.Contains(ruleTools, name) {
		return name, nil
	}
	if meant := toolMeant(name); meant != "" {
		return "", fmt.Errorf("claude has no tool %s; did you mean %s?", name, meant)
	}
	if !toolName.MatchString(name) {
		return "", errors.New("it is not the name of a tool; a command is written Bash(COMMAND), and a file Read(PATH)")
	}
	return name, nil // a later claude may have it
}

// toolMeant returns the tool that name is a slip for, or "".
func toolMeant(name string) string {
	for other, tool := range otherNames {
		if strings.EqualFold(name, other) {
			return tool
		}
	}
	meant, least := "", 3
	for _, tool := range ruleTools {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(tool))
		if distance < least && distance < len(name) {
			meant, least = tool, distance
		}
	}
	return meant
}

func checkToolGlob(glob string, deny bool) error {
	if !deny {
		return errors.New("claude allows no tools by a wildcard; name each one, or pass --yes")
	}
	if strings.HasPrefix(glob, "*") {
		return nil // it may be for an MCP server's tools
	}
	for _, tool := range ruleTools {
		if matched, _ := path.Match(glob, tool); matched { // a malformed glob matches nothing
			return nil
		}
	}
	return errors.New("it matches no tool's name, and case matters")
}

func cleanMCPName(name string, deny bool) (string, error) {
	if !mcpRule.MatchString(name) && name != "mcp*" {
		return "", errors.New("an MCP rule is written mcp__SERVER or mcp__SERVER__TOOL")
	}
	if !deny && strings.Contains(name, "*") && !mcpToolSet.MatchString(name) {
		return "", errors.New("claude allows no servers by a wildcard; write mcp__SERVER for each one")
	}
	return strings.NewReplacer(".", "_", ":", "_").Replace(name), nil // as claude names a server's tools
}
