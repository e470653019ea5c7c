package engine

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
)

const verdictSchema = `{"type":"object","required":["approved","feedback"],"properties":{` +
	`"approved":{"type":"boolean","description":"true only if nothing must change"},` +
	`"feedback":{"type":"string","description":"what must change, and why"}}}`

// review is how an agent with "rejected" gives its verdict: in a structure, or
// by writing to the file that its task names. A nil review is an ordinary agent's.
type review struct {
	file      string
	template  string // the task, with the file's absolute path
	before    os.FileInfo
	tried     bool     // to write the file
	redirects []string // the commands that write it
}

// verdict is what a reviewer decided.
type verdict struct {
	approved bool
	feedback string
	excerpt  string // as much of the feedback as goes into a prompt
}

func newReview(t *spec.Task, vars map[string]string, dir string) *review {
	if t.Rejected == nil {
		return nil
	}
	v := new(review)
	// The template is searched, not the prompt: no task's output may choose a file to be writable.
	for line := range strings.Lines(t.Prompt) {
		key, value, _ := strings.Cut(line, ":")
		if v.file == "" && strings.EqualFold(strings.TrimSpace(key), "ng_output_path") {
			v.file = verdictFile(value, vars, dir)
			if v.file != "" {
				line = key + ": " + strings.ReplaceAll(v.file, "${{", "$${{") + "\n"
			}
		}
		v.template += line
	}
	v.before, _ = os.Stat(v.file) // nil if it is not there
	return v
}

// verdictFile returns the absolute path that the value of an ng_output_path line stands for, or "".
func verdictFile(value string, vars map[string]string, dir string) string {
	var file string
	for _, p := range spec.Pieces(strings.Trim(strings.TrimSpace(value), "\"'`")) {
		if p.Kind == spec.Variable {
			p.Text = vars[p.Name]
		}
		file += p.Text
	}
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, file)
}

// prompt is the task's text. A reviewer is told the absolute path, since it may change directory or guess another.
func (v *review) prompt(t *spec.Task) string {
	if v == nil {
		return t.Prompt
	}
	return v.template
}

// equip gives a reviewer what it needs for its verdict.
func (v *review) equip(o *run.Options) {
	switch {
	case v == nil:
	case v.file == "":
		o.JSONSchema = json.RawMessage(verdictSchema)
	default:
		_ = os.MkdirAll(filepath.Dir(v.file), 0o755) // if this fails so does the write, which is noticed
		o.Granted = append(o.Granted, claude.FileRule(true, v.file), claude.FileRule(false, v.file))
	}
}

func (v *review) watch(e event.Event) {
	if v == nil || v.file == "" {
		return
	}
	name := filepath.Base(v.file)
	before, _, names := strings.Cut(gjson.GetBytes(e.Input, "command").Str, name)
	switch {
	case e.Type == event.ToolUse && claude.Writes(e.ToolName):
		v.tried = v.tried || filepath.Base(claude.FileOf(e.ToolName, e.Input)) == name
	case e.Type == event.ToolUse && names && strings.Contains(before[strings.LastIndexAny(before, ";&|\n")+1:], ">"):
		v.redirects = append(v.redirects, e.ToolUseID)
	case e.Type == event.ToolResult && e.IsError:
		v.tried = v.tried || slices.Contains(v.redirects, e.ToolUseID)
	}
}

// verdict fails if the reviewer gave none.
func (v *review) verdict(result *event.Result, disallowed []string) (verdict, error) {
	if v.file == "" {
		return structuredVerdict(result.StructuredOutput)
	}
	if !v.written() {
		return verdict{approved: true, feedback: result.Content}, v.checkSilence(result, disallowed)
	}
	whole, err := excerpt(v.file, spec.MaxFileSize)
	if err != nil {
		return verdict{}, err
	}
	part, err := excerpt(v.file, valueSize)
	return verdict{feedback: whole, excerpt: part}, err
}

func structuredVerdict(output json.RawMessage) (verdict, error) {
	var given struct {
		Approved *bool
		Feedback string
	}
	if json.Unmarshal(output, &given) != nil || given.Approved == nil {
		return verdict{}, fault.Errorf(fault.AgentFailed, "the reviewer gave no verdict")
	}
	return verdict{approved: *given.Approved, feedback: given.Feedback, excerpt: given.Feedback}, nil
}

func (v *review) written() bool {
	now, err := os.Stat(v.file)
	return err == nil && (v.before == nil || !os.SameFile(now, v.before) || !now.ModTime().Equal(v.before.ModTime()) || now.Size() != v.before.Size())
}

// checkSilence takes an unwritten file as approval only from a reviewer that answered, and could have written it.
func (v *review) checkSilence(result *event.Result, disallowed []string) error {
	if strings.TrimSpace(result.Content) == "" {
		return fault.Errorf(fault.AgentFailed, "the reviewer gave no verdict: its reply was empty")
	}
	denied := slices.ContainsFunc(result.PermissionDenials, func(d event.Denial) bool {
		return strings.Contains(string(d.ToolInput), filepath.Base(v.file))
	})
	if v.tried || denied || slices.Contains(disallowed, "Write") {
		return fault.Errorf(fault.AgentFailed, "the reviewer gave no verdict: it was not able to write %s", v.file)
	}
	return nil
}
