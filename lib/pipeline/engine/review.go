package engine

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
)

const verdictSchema = `{"type":"object","required":["approved","feedback"],"properties":{` +
	`"approved":{"type":"boolean","description":"true only if nothing must change"},` +
	`"feedback":{"type":"string","description":"what must change, and why"}}}`

// review is the way in which an agent gives its verdict on the work before it.
type review interface {
	// equip gives the agent what it needs for that.
	equip(*run.Options)
	watch(event.Event)
	// verdict fails if the agent gave none.
	verdict(result *event.Result, disallowedTools []string) (verdict, error)
}

// verdict is what a reviewer decided.
type verdict struct {
	approved bool
	feedback string
	excerpt  string // as much of the feedback as goes into a prompt
}

// reviewOf returns an agent's review, and the template of its prompt. A file for the verdict is named there by its
// absolute path, since the agent may change directory or guess another.
func reviewOf(agent *spec.Agent, vars map[string]string, dir string) (review, string) {
	if agent.Rejected == nil {
		return noReview{}, agent.Prompt
	}
	// The template is searched, not the prompt: no task's output may choose a file to be writable.
	lines := strings.SplitAfter(agent.Prompt, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(line, ":")
		if !strings.EqualFold(strings.TrimSpace(key), "ng_output_path") {
			continue
		}
		if file := verdictFile(value, vars, dir); file != "" {
			lines[i] = key + ": " + spec.Escape(file) + "\n"
			return newFileReview(file), strings.Join(lines, "")
		}
	}
	return structuredReview{}, agent.Prompt
}

// verdictFile returns the absolute path that the value of an ng_output_path line stands for, or "".
func verdictFile(value string, vars map[string]string, dir string) string {
	var file string
	for _, piece := range spec.Pieces(strings.Trim(strings.TrimSpace(value), "\"'`")) {
		if piece.Kind == spec.Variable {
			file += vars[piece.Name]
		} else {
			file += piece.Text
		}
	}
	if file == "" || filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(dir, file)
}

// noReview belongs to an ordinary agent, which rejects nothing.
type noReview struct{}

func (noReview) equip(*run.Options) {}
func (noReview) watch(event.Event)  {}

func (noReview) verdict(*event.Result, []string) (verdict, error) {
	return verdict{approved: true}, nil
}

// structuredReview has the reviewer answer in the form of verdictSchema.
type structuredReview struct{}

func (structuredReview) equip(o *run.Options) { o.JSONSchema = json.RawMessage(verdictSchema) }
func (structuredReview) watch(event.Event)    {}

func (structuredReview) verdict(result *event.Result, _ []string) (verdict, error) {
	var given struct {
		Approved *bool
		Feedback string
	}
	if err := json.Unmarshal(result.StructuredOutput, &given); err != nil || given.Approved == nil {
		return verdict{}, fault.Errorf(fault.AgentFailed, "the reviewer gave no verdict")
	}
	return verdict{approved: *given.Approved, feedback: given.Feedback, excerpt: given.Feedback}, nil
}

// fileReview has the reviewer reject by writing a file.
type fileReview struct {
	file   string
	before os.FileInfo // nil if the file was not there
	writes *claude.WriteWatch
}

func newFileReview(file string) *fileReview {
	before, _ := os.Stat(file)
	return &fileReview{file: file, before: before, writes: claude.WatchWrites(file)}
}

func (f *fileReview) equip(o *run.Options) {
	_ = os.MkdirAll(filepath.Dir(f.file), 0o755) // if this fails so does the write, which is noticed
	o.Granted = append(o.Granted, claude.FileRule(true, f.file), claude.FileRule(false, f.file))
}

func (f *fileReview) watch(e event.Event) { f.writes.See(e) }

// verdict takes an unwritten file as approval only from a reviewer that answered, and could have written it.
func (f *fileReview) verdict(result *event.Result, disallowedTools []string) (verdict, error) {
	const none = "the reviewer gave no verdict: "
	switch {
	case f.written():
		return f.readRejection()
	case strings.TrimSpace(result.Content) == "":
		return verdict{}, fault.Errorf(fault.AgentFailed, none+"its reply was empty")
	case f.writes.Tried() || f.writes.Barred(result.PermissionDenials, disallowedTools):
		return verdict{}, fault.Errorf(fault.AgentFailed, none+"it was not able to write %s", f.file)
	}
	return verdict{approved: true, feedback: result.Content}, nil
}

func (f *fileReview) written() bool {
	now, err := os.Stat(f.file)
	if err != nil {
		return false
	}
	if f.before == nil {
		return true
	}
	return !os.SameFile(now, f.before) || !now.ModTime().Equal(f.before.ModTime()) || now.Size() != f.before.Size()
}

func (f *fileReview) readRejection() (verdict, error) {
	whole, err := excerpt(f.file, reviewSize)
	if err != nil {
		return verdict{}, err
	}
	part, err := excerpt(f.file, valueSize)
	if err != nil {
		return verdict{}, err
	}
	return verdict{feedback: whole, excerpt: part}, nil
}
