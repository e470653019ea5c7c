package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
)

// Result ends a turn. Evidence.Judge says whether it ended well.
type Result struct {
	Text             string // the answer, or claude's account of the failure
	Subtype          string
	Reason           string // its terminal_reason
	StartupFailure   string
	StructuredOutput json.RawMessage
	Denials          []event.Denial
	Spent            Spending
	// Cumulative says that Spent covers the whole process. Newer versions also
	// count earlier runs in their totals, but report each turn by itself.
	Cumulative bool

	isError      bool
	apiStatus    int
	stopReason   string
	origin       string // what began the turn, unless a prompt did
	modelTurns   int
	localCommand string
	promptEnding string // why the prompt went no further
	deferredCall string
	windows      map[string]int
}

// Spending is tokens and their price, subagents included.
type Spending struct {
	event.Tokens
	CostUSD float64
}

func parseResult(line gjson.Result) Result {
	field := func(key string) string { return line.Get(key).Str }
	result := Result{
		Text: field("result"), Subtype: field("subtype"), Reason: field("terminal_reason"),
		StartupFailure: field("startup_failure_reason"),
		isError:        line.Get("is_error").Bool(), apiStatus: number(line, "api_error_status"),
		stopReason: field("stop_reason"), localCommand: field("local_command"),
		promptEnding: field("prompt_ending.kind"),
		deferredCall: ToolLabel(field("deferred_tool_use.name"), object(line, "deferred_tool_use.input")),
		origin:       field("origin.kind"), modelTurns: number(line, "num_turns"),
		windows: map[string]int{},
	}
	for _, reason := range line.Get("errors").Array() {
		result.Text = strings.TrimSpace(result.Text + "\n" + reason.String())
	}
	if output := line.Get("structured_output"); output.Type != gjson.Null {
		result.StructuredOutput = json.RawMessage(output.Raw)
	}
	for _, denial := range line.Get("permission_denials").Array() {
		result.Denials = append(result.Denials, event.Denial{
			ToolName:  denial.Get("tool_name").Str,
			ToolUseID: denial.Get("tool_use_id").Str,
			ToolInput: object(denial, "tool_input"),
		})
	}
	models := line.Get("modelUsage")
	for model, usage := range models.ForEach {
		result.windows[model.Str] = number(usage, "contextWindow")
	}
	if turn := line.Get("model_usage_since_last_result"); turn.Exists() {
		models = turn
	} else {
		result.Cumulative = true
	}
	for _, usage := range models.ForEach {
		result.Spent.Add(event.Tokens{
			Input:         number(usage, "inputTokens"),
			Output:        number(usage, "outputTokens"),
			CacheRead:     number(usage, "cacheReadInputTokens"),
			CacheCreation: number(usage, "cacheCreationInputTokens"),
		})
		result.Spent.CostUSD += usage.Get("costUSD").Float()
	}
	return result
}

// OnlyNotesTasks reports whether claude just wrote down news of background tasks, and did not ask the model.
// Of tasks that end together, all but the last get such a turn. So do those that the run before left unfinished.
func (r Result) OnlyNotesTasks() bool {
	uneventful := r.Subtype == "success" && !r.isError && r.Reason == "" && r.Text == "" && r.promptEnding == ""
	return r.origin == "task-notification" && r.modelTurns == 0 && uneventful
}

// Window returns the size of a model's context window, or 0 if it is unknown.
func (r Result) Window(model string) int {
	// The API leaves out the suffix that selects the large window.
	return cmp.Or(r.windows[model+"[1m]"], r.windows[model])
}
