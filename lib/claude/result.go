package claude

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// Result ends a turn. Evidence.Judge says whether it ended well.
type Result struct {
	Text             string // the answer, or claude's account of the failure
	Subtype          string
	Reason           string // its terminal_reason
	StartupFailure   string
	StructuredOutput json.RawMessage
	Denials          []Denial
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

// Denial is a tool call that was not allowed to run.
type Denial struct {
	ToolName  string          `json:"tool_name"`
	ToolUseID string          `json:"tool_use_id"`
	ToolInput json.RawMessage `json:"tool_input"`
}

// Tokens counts what was sent to and received from the model.
type Tokens struct {
	Input         int `json:"input_tokens"`
	Output        int `json:"output_tokens"`
	CacheRead     int `json:"cache_read_input_tokens"`
	CacheCreation int `json:"cache_creation_input_tokens"`
}

// Add adds other to t.
func (t *Tokens) Add(other Tokens) {
	t.Input += other.Input
	t.Output += other.Output
	t.CacheRead += other.CacheRead
	t.CacheCreation += other.CacheCreation
}

// Context is the size of the requests that t covers.
func (t Tokens) Context() int { return t.Input + t.CacheRead + t.CacheCreation }

// Spending is tokens and their price, subagents included.
type Spending struct {
	Tokens
	CostUSD float64
}

func parseResult(event gjson.Result) Result {
	field := func(key string) string { return event.Get(key).Str }
	result := Result{
		Text: field("result"), Subtype: field("subtype"), Reason: field("terminal_reason"),
		StartupFailure: field("startup_failure_reason"),
		isError:        event.Get("is_error").Bool(), apiStatus: number(event, "api_error_status"),
		stopReason: field("stop_reason"), localCommand: field("local_command"), promptEnding: field("prompt_ending.kind"),
		deferredCall: ToolLabel(field("deferred_tool_use.name"), object(event, "deferred_tool_use.input")),
		origin:       field("origin.kind"), modelTurns: number(event, "num_turns"),
		windows: map[string]int{},
	}
	for _, reason := range event.Get("errors").Array() {
		result.Text = strings.TrimSpace(result.Text + "\n" + reason.String())
	}
	if output := event.Get("structured_output"); output.Type != gjson.Null {
		result.StructuredOutput = json.RawMessage(output.Raw)
	}
	for _, denial := range event.Get("permission_denials").Array() {
		result.Denials = append(result.Denials, Denial{denial.Get("tool_name").Str, denial.Get("tool_use_id").Str, object(denial, "tool_input")})
	}
	models := event.Get("modelUsage")
	for model, usage := range models.ForEach {
		result.windows[model.Str] = number(usage, "contextWindow")
	}
	if turn := event.Get("model_usage_since_last_result"); turn.Exists() {
		models = turn
	} else {
		result.Cumulative = true
	}
	for _, usage := range models.ForEach {
		result.Spent.Add(Tokens{
			number(usage, "inputTokens"), number(usage, "outputTokens"),
			number(usage, "cacheReadInputTokens"), number(usage, "cacheCreationInputTokens"),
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
