package pipeline

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/run"
	"perclst/lib/spawn"
	"perclst/lib/text"
)

const verdictSchema = `{"type":"object","required":["approved","feedback"],"properties":{` +
	`"approved":{"type":"boolean","description":"true only if nothing must change"},` +
	`"feedback":{"type":"string","description":"what must change, and why"}}}`

// review is how an agent with "rejected" gives its verdict: in a structure, or
// by writing to the file that its task names. A nil review is an ordinary agent's.
type review struct {
	file      string
	before    os.FileInfo
	tried     bool     // to write the file
	redirects []string // the commands that write it
}

// newReview also adds to o what the verdict needs.
func newReview(t *Task, vars map[string]string, dir string, o *run.Options) *review {
	if t.Rejected == nil {
		return nil
	}
	v := new(review)
	// The template is searched, not the prompt: no task's output may choose a file to be writable.
	for line := range strings.Lines(t.Prompt) {
		if key, value, _ := strings.Cut(line, ":"); strings.EqualFold(strings.TrimSpace(key), "ng_output_path") && v.file == "" {
			for _, p := range pieces(strings.Trim(strings.TrimSpace(value), "\"'`")) {
				if p.kind == variable {
					p.text = vars[p.name]
				}
				v.file += p.text
			}
		}
	}
	if v.file == "" {
		o.JSONSchema = json.RawMessage(verdictSchema)
		return v
	}
	if !filepath.IsAbs(v.file) {
		v.file = filepath.Join(dir, v.file)
	}
	_ = os.MkdirAll(filepath.Dir(v.file), 0o755) // if this fails so does the write, which is noticed
	v.before, _ = os.Stat(v.file)                // nil if it is not there
	o.Granted = append(o.Granted, claude.FileRule(true, v.file), claude.FileRule(false, v.file))
	return v
}

func (v *review) watch(event spawn.Event) {
	if v == nil || v.file == "" {
		return
	}
	name := filepath.Base(v.file)
	before, _, names := strings.Cut(gjson.GetBytes(event.Input, "command").Str, name)
	switch {
	case event.Type == "tool_use" && claude.Writes(event.ToolName):
		v.tried = v.tried || filepath.Base(claude.FileOf(event.ToolName, event.Input)) == name
	case event.Type == "tool_use" && names && strings.Contains(before[strings.LastIndexAny(before, ";&|\n")+1:], ">"):
		v.redirects = append(v.redirects, event.ToolUseID)
	case event.Type == "tool_result" && event.IsError:
		v.tried = v.tried || slices.Contains(v.redirects, event.ToolUseID)
	}
}

// verdict returns nil for an approval, a *rejection, or an error if there is no verdict.
func (v *review) verdict(result *spawn.Result, disallowed []string, log string) error {
	if v == nil {
		return nil
	}
	var feedback string
	if v.file == "" {
		var given struct {
			Approved *bool
			Feedback string
		}
		if json.Unmarshal(result.StructuredOutput, &given) != nil || given.Approved == nil {
			return cli.Errorf(cli.AgentFailed, "the reviewer gave no verdict")
		}
		if feedback = given.Feedback; *given.Approved {
			return nil
		}
	} else {
		if !v.written() {
			return v.checkSilence(result, disallowed)
		}
		var err error
		if feedback, err = excerpt(v.file, valueSize); err != nil {
			return err
		}
	}
	return &rejection{
		account: "A reviewer rejected the work:\n" + text.Fenced(feedback), essence: feedback,
		summary: "rejected: " + text.Line(feedback, 200), log: log,
	}
}

func (v *review) written() bool {
	now, err := os.Stat(v.file)
	return err == nil && (v.before == nil || !os.SameFile(now, v.before) || !now.ModTime().Equal(v.before.ModTime()) || now.Size() != v.before.Size())
}

// checkSilence takes an unwritten file as approval only from a reviewer that could have written it.
func (v *review) checkSilence(result *spawn.Result, disallowed []string) error {
	denied := slices.ContainsFunc(result.PermissionDenials, func(d claude.Denial) bool {
		return strings.Contains(string(d.ToolInput), filepath.Base(v.file))
	})
	if v.tried || denied || slices.Contains(disallowed, "Write") {
		return cli.Errorf(cli.AgentFailed, "the reviewer gave no verdict: it was not able to write %s", v.file)
	}
	return nil
}
