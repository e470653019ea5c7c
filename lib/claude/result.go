package claude

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/cli"
)

// Result ends a turn.
type Result struct {
	Text             string // the answer, or claude's account of the failure
	Failed           bool
	Unasked          bool // the model never saw the prompt
	Subtype          string
	APIStatus        int
	StructuredOutput json.RawMessage
	Denials          []Denial
	Spent            Spending
	// Cumulative says that Spent covers the whole process. Newer versions also
	// count earlier runs in their totals, but report each turn by itself.
	Cumulative bool

	windows        map[string]int
	unknownSession bool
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
	result := Result{
		Text: event.Get("result").Str, Subtype: event.Get("subtype").Str,
		APIStatus: number(event, "api_error_status"), windows: map[string]int{},
	}
	result.Unasked = event.Get("num_turns").Raw == "0"
	// Old versions call a mistyped /command a success, though nothing ran.
	mistyped := strings.HasPrefix(result.Text, "Unknown command: ") && number(event, "usage.output_tokens") == 0
	result.Failed = event.Get("is_error").Bool() || result.Subtype != "success" || mistyped
	for _, reason := range event.Get("errors").Array() {
		result.Text = strings.TrimSpace(result.Text + "\n" + reason.String())
	}
	result.unknownSession = event.Get("startup_failure_reason").Str == "resume_target_not_found" ||
		strings.HasPrefix(result.Text, "No conversation found")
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

// Window returns the size of a model's context window, or 0 if it is unknown.
func (r Result) Window(model string) int {
	// The API leaves out the suffix that selects the large window.
	return cmp.Or(r.windows[model+"[1m]"], r.windows[model])
}

// Failure explains a failed result. apiError is the Error of the Reply before it, if any.
func (r Result) Failure(apiError string) *cli.Error {
	message := cmp.Or(r.Text, "claude ended with "+r.Subtype)
	switch {
	case r.unknownSession:
		return cli.Errorf(cli.TranscriptNotFound, "%s", message)
	case r.Subtype == "error_max_turns" || r.Subtype == "error_max_budget_usd":
		limit := map[bool]string{true: "max_turns", false: "max_cost"}[r.Subtype == "error_max_turns"]
		failure := cli.Errorf(cli.LimitReached, "stopped at the limit %s: %s", limit, message)
		failure.Limit = limit
		return failure
	case IsAuthFailure(apiError, r.APIStatus):
		return AuthFailure(message)
	case apiError == "billing_error":
		return cli.Errorf(cli.Billing, "%s", message)
	case r.APIStatus >= 500 || apiError == "overloaded" || apiError == "server_error":
		return cli.Errorf(cli.Overloaded, "%s", message)
	case apiError == "rate_limit" || r.APIStatus == 429:
		return cli.Errorf(cli.RateLimited, "%s", message)
	}
	return cli.Errorf(cli.AgentFailed, "%s", message)
}

// IsAuthFailure reports whether an API error is about the login.
func IsAuthFailure(apiError string, status int) bool {
	return apiError == "authentication_failed" || status == 401
}

// AuthFailure is the error for a login that does not work.
func AuthFailure(message string) *cli.Error {
	return cli.Errorf(cli.AuthFailed, "%s", message).WithHint("see which login is used: perclst doctor")
}

// Explain words a retried failure with all that claude said of it.
func (r Retry) Explain() string {
	return fmt.Sprintf("claude: API Error: %d %s (gave up after %d tries)", r.Status, r.Error, r.Attempt)
}

// Crash explains a claude that exited without finishing. If it never started a
// session, it has refused its arguments, and says why only on stderr.
func Crash(exit error, stderr string, started bool) *cli.Error {
	how := "exit status 0"
	if exit != nil {
		how = exit.Error()
	}
	code := cli.AgentFailed
	if !started && (strings.HasPrefix(stderr, "error: ") || strings.Contains(stderr, "--json-schema")) {
		code = cli.Usage
	}
	return cli.Errorf(code, "%s", strings.TrimSuffix(fmt.Sprintf("claude ended without a result (%s): %s", how, stderr), ": "))
}
