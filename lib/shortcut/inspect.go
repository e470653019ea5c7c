package shortcut

import (
	"encoding/json"
	"fmt"
	"strings"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/run"
	"perclst/lib/text"
)

// maxInspected is about what fits a context window. Larger changes are refused, so that none pass unread.
const maxInspected = 600 << 10

const findingsSchema = `{"type":"object","required":["findings"],"properties":{"findings":{"type":"array",` +
	`"items":{"type":"object","required":["severity","file","problem"],"properties":{` +
	`"severity":{"enum":["critical","warning"]},` +
	`"file":{"type":"string"},"line":{"type":"integer"},"problem":{"type":"string"}}}}}}`

// finding is one item of an answer that fits findingsSchema.
type finding struct {
	Severity, File, Problem string
	Line                    int
}

func briefInspect(env run.Env, args []string) (*brief, error) {
	changes, err := git.Repo{Dir: env.Dir}.Outgoing(args[0], args[1])
	if err != nil || changes == "" {
		return nil, err
	}
	if len(changes) > maxInspected {
		return nil, fault.Errorf(fault.InvalidInput, "the changes are larger than the limit of %s",
			text.Bytes(maxInspected)).WithHint("inspect fewer commits at a time")
	}
	for _, note := range git.BinaryNotes(changes) {
		env.Log.Warn("not_inspected", "not inspected, because git shows no text: %s", note)
	}
	return &brief{prompt: "Inspect the changes above.", data: text.Fenced(changes), judge: judgeFindings}, nil
}

// judgeFindings passes only an answer whose findings are all warnings.
func judgeFindings(result *event.Result) error {
	var answer struct{ Findings []finding }
	err := json.Unmarshal(result.StructuredOutput, &answer)
	if err != nil || answer.Findings == nil {
		return fault.Errorf(fault.AgentFailed, "the agent gave no list of findings")
	}
	var critical []string
	for _, f := range answer.Findings {
		if f.Severity != "warning" {
			critical = append(critical, fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Problem))
		}
	}
	if critical == nil {
		return nil
	}
	count := text.Count(len(critical), "critical finding")
	return fault.Errorf(fault.CheckFailed, "%s:\n%s", count, strings.Join(critical, "\n"))
}
