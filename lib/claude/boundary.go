package claude

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/sandbox"
	"perclst/lib/text"
)

// PlanMode is the permission mode in which an agent changes nothing.
const PlanMode = "plan"

// Boundary judges tool calls by a sandbox's policy. Claude's own sandbox confines only commands.
type Boundary struct {
	Policy *sandbox.Policy
	// Dir is where relative paths start, and SessionID the conversation. Both can change during a run.
	Dir, SessionID string
	// Excepted are FileRules for single files outside, such as the log that a pipeline shows its agent.
	Excepted []string
}

// talkingTools touch no file and no host. The calls of a subagent are judged one by one.
var talkingTools = []string{
	AskUserQuestion, ExitPlanMode, "EnterPlanMode", "Skill", "StructuredOutput", "ToolSearch", "ReportFindings",
	"TodoWrite", "TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TaskOutput", "TaskStop", "CronList", "CronDelete",
}

var subagentID = regexp.MustCompile(`^a[0-9a-f]{16}$`)

// Crossing returns how a call would leave the sandbox, or nil. A tool that is not known counts as leaving it.
func (b Boundary) Crossing(tool string, input json.RawMessage) *event.Blocked {
	field := func(name string) string { return gjson.GetBytes(input, name).Str }
	blocked := func(kind, target, flag string) *event.Blocked {
		return &event.Blocked{ToolName: tool, Kind: kind, Target: target, Flag: flag}
	}
	switch {
	case Writes(tool):
		for _, path := range b.paths(FileOf(tool, input)) {
			if !b.Policy.MayWrite(path) && !isPlan(path) && !b.excepts(true, path) {
				return b.blockedWrite(tool, path)
			}
		}
	case tool == "Read", tool == "LSP":
		for _, path := range b.paths(FileOf(tool, input) + field("filePath")) {
			if !b.Policy.MayRead(path) && !isPlan(path) && !b.isOwnOutput(path) && !b.excepts(false, path) {
				return blocked(event.BlockedRead, path, "")
			}
			if memory := LeakingMemory(b.Policy, filepath.Dir(path)); memory != "" {
				return blocked(event.BlockedRead, memory, "")
			}
		}
	case tool == "Grep", tool == "Glob":
		for _, dir := range b.paths(searchRoot(tool, field("path"), field("pattern"))) {
			if !b.Policy.MaySearch(dir) && !b.isOwnOutput(dir) {
				return blocked(event.BlockedRead, dir, "")
			}
		}
	case tool == "Bash", tool == "Monitor", tool == "WebFetch", tool == sandboxNetwork:
		for _, host := range hostsOf(input) {
			// Claude asks about a command's connection only if it has a reason of its own to refuse it.
			if !b.Policy.MayReach(host) || tool == sandboxNetwork {
				return blockedHost(tool, host)
			}
		}
	case tool == "Agent", tool == "Task":
		if field("isolation") != "" {
			return blocked(event.BlockedTool, tool+" with isolation "+field("isolation"), "")
		}
	case tool == "SendMessage" && subagentID.MatchString(field("to")):
	case NamesOwnServer(tool), slices.Contains(talkingTools, tool):
	case IsMCP(tool):
		return blocked(event.BlockedTool, tool, "--allowed-tools "+text.ShellQuote(tool))
	default:
		return blocked(event.BlockedTool, tool, "")
	}
	return nil
}

// IsMCP reports whether a tool is an MCP server's, or reads one's resources.
func IsMCP(tool string) bool {
	return strings.HasPrefix(tool, "mcp__") || strings.Contains(tool, "McpResource")
}

// Confines reports whether the sandbox is all the permission that a call needs, if it does not cross the boundary.
func Confines(tool string) bool { return !slices.Contains(talkingTools, tool) || tool == "Skill" }

// paths returns the two ways to read a path that has ".." after a link: as it is, and cleaned first.
func (b Boundary) paths(path string) []string {
	path = strings.TrimSpace(path)
	cleaned := disk.Expand(path, b.Dir)
	if !filepath.IsAbs(path) {
		path = b.Dir + "/" + path
	}
	return []string{filepath.Clean(cleaned), path}
}

// searchRoot returns the folder that a search starts in. Glob's pattern can name one too.
func searchRoot(tool, path, pattern string) string {
	if tool != "Glob" {
		return path
	}
	if at := strings.IndexAny(pattern, "*?[{"); at >= 0 {
		pattern = pattern[:at]
	}
	dir, _ := filepath.Split(pattern)
	if filepath.IsAbs(dir) || path == "" {
		return dir
	}
	return path + "/" + dir
}

// hostsOf returns the hosts that a tool's input names. An address that cannot be parsed stands for itself.
func hostsOf(input json.RawMessage) []string {
	var hosts []string
	for _, host := range gjson.GetBytes(input, "[host,allowed_domains]|@flatten").Array() {
		hosts = append(hosts, host.Str)
	}
	for _, address := range gjson.GetBytes(input, "[url,ws.url]").Array() {
		parsed, err := url.Parse(address.Str)
		if err != nil || strings.Contains(address.Str, `\`) { // claude reads a backslash as a slash
			hosts = append(hosts, "invalid:"+url.QueryEscape(address.Str)+"/")
			continue
		}
		hosts = append(hosts, parsed.Hostname())
	}
	return hosts
}

func (b Boundary) excepts(write bool, path string) bool {
	return slices.Contains(b.Excepted, FileRule(write, path))
}

func isPlan(path string) bool {
	return disk.SamePath(filepath.Dir(disk.Real(path)), disk.Real(filepath.Join(ConfigDir(), "plans")))
}

// isOwnOutput reports whether path is in the folder where claude saves this conversation's long tool results.
func (b Boundary) isOwnOutput(path string) bool {
	inProjects, within := disk.Within(disk.Real(filepath.Join(ConfigDir(), "projects")), disk.Real(path))
	names := strings.Split(inProjects, "/")
	return within && len(names) > 2 && names[1] == b.SessionID
}

func (b Boundary) blockedWrite(tool, path string) *event.Blocked {
	blocked := &event.Blocked{ToolName: tool, Kind: event.BlockedWrite, Target: path}
	if dir := b.Policy.FolderToAllow(path); dir != "" {
		blocked.Flag = "--allow-write " + text.ShellQuote(dir)
	}
	return blocked
}

func blockedHost(tool, host string) *event.Blocked {
	if tool == sandboxNetwork {
		tool = "Bash"
	}
	blocked := &event.Blocked{ToolName: tool, Kind: event.BlockedNetwork, Target: host}
	if _, err := (sandbox.Grants{AllowDomains: []string{host}}).Clean(""); err == nil {
		blocked.Flag = "--allow-domain " + text.ShellQuote(host)
	}
	return blocked
}

var (
	refusedWrite = regexp.MustCompile(`(?i)read-only file system|operation not permitted`)
	namedPath    = regexp.MustCompile(`['"‘]((?:\.\.)?/[^'"’]+)['"’]|(?:^|\s)((?:\.\.)?/[^\s:]+)`)
)

// RefusedWrites returns the writes that a command's output complains of. The kernel tells nobody else of them.
func (b Boundary) RefusedWrites(output string) []event.Blocked {
	var refused []event.Blocked
	for line := range strings.Lines(output) {
		if !refusedWrite.MatchString(line) {
			continue
		}
		matches := namedPath.FindAllStringSubmatch(line, -1)
		if matches == nil {
			continue
		}
		last := matches[len(matches)-1] // the first may be the program's own name
		path := disk.Expand(last[1]+last[2], b.Dir)
		isShell := strings.HasPrefix(line, last[2]+": ") && strings.HasSuffix(last[2], "sh")
		if !isShell && !b.Policy.MayWrite(path) {
			refused = append(refused, *b.blockedWrite("Bash", path))
		}
	}
	return refused
}
