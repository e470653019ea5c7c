package claude

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"perclst/lib/jsonscan"
)

// The tools that talk to the user and are not asking for a permission.
const (
	AskUserQuestion = "AskUserQuestion"
	ExitPlanMode    = "ExitPlanMode"
)

// sandboxNetwork stands for a sandboxed command that wants a host which is not allowed.
const sandboxNetwork = "SandboxNetworkAccess"

// Schedulers are the tools that promise the agent a later turn, which never comes once claude has exited.
var Schedulers = []string{"ScheduleWakeup", "CronCreate"}

// StartsInBackground reports whether a call asks for a shell or a monitor that runs on after its result.
func StartsInBackground(tool string, input json.RawMessage) bool {
	return tool == "Monitor" || tool == "Bash" && gjson.GetBytes(input, "run_in_background").Bool()
}

// OnlyTidies reports whether calling tool can be part of a turn that only stops background tasks.
func OnlyTidies(tool string) bool {
	return tool == "TaskStop" || tool == "ToolSearch" || tool == "StructuredOutput"
}

// FileTools matches the tools that touch one file.
const FileTools = "Read|Write|Edit|MultiEdit|NotebookEdit"

// Writes reports whether tool changes the file that it names.
func Writes(tool string) bool {
	return tool == "Write" || tool == "Edit" || tool == "MultiEdit" || tool == "NotebookEdit"
}

// FileOf returns the file that a tool call touches, or "".
func FileOf(tool string, input json.RawMessage) string {
	switch {
	case tool == "NotebookEdit":
		return gjson.GetBytes(input, "notebook_path").Str
	case tool == "Read" || Writes(tool):
		return gjson.GetBytes(input, "file_path").Str
	}
	return ""
}

// WithAnswers returns the input of an AskUserQuestion call with the user's answers, if any, added.
func WithAnswers(input json.RawMessage, answers map[string]string) json.RawMessage {
	if answered, err := sjson.SetBytes(input, "answers", answers); err == nil && len(answers) > 0 {
		return answered
	}
	return input
}

// ToolLabel names a call by its tool and its main argument.
func ToolLabel(tool string, input []byte) string {
	telling := [...]string{
		"command", "file_path", "notebook_path", "target_file_path", "pattern", "url", "query", "skill", "description",
	}
	var argument jsonscan.Raw
	best := len(telling)
	s := jsonscan.New(input)
	for key := range s.Object() {
		if rank := slices.Index(telling[:best], string(key)); rank >= 0 && s.Peek() == '"' {
			argument, best = s.Value(), rank
		}
	}
	if argument == nil {
		return tool
	}
	return tool + "(" + argument.String() + ")"
}

// NamesOwnServer reports whether a rule is about perclst's MCP server, or one of its tools.
func NamesOwnServer(rule string) bool { return strings.Contains(rule+"__", "mcp__"+ServerName+"__") }

// ToolError is a failed call's result without the tags that claude puts around it for the model.
func ToolError(content string) string {
	return strings.NewReplacer("<tool_use_error>", "", "</tool_use_error>", "").Replace(content)
}
