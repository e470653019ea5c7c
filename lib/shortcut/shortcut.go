// Package shortcut holds the commands that start a session for one set job, such as review.
package shortcut

import (
	"encoding/json"
	"os"
	"strconv"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/procedure"
	"perclst/lib/run"
	"perclst/lib/text"
)

// Shortcut is a start with the procedure and the label of its own name.
type Shortcut struct {
	Name, Args, Summary string
	// Schema is what the answer must fit. If it is nil, the user may give one.
	Schema json.RawMessage

	writes bool // it may change files, and runs at the root of the checkout, where its folder is
	brief  func(env run.Env, args []string) (*brief, error)
}

// brief is the part of a job that depends on its arguments. A nil brief means that there is nothing to do.
type brief struct {
	prompt, data string
	judge        func(*event.Result) error
}

// All lists the shortcuts in the order of the help.
var All = []Shortcut{
	{Name: "inspect", Args: "OLD NEW", brief: briefInspect, Schema: json.RawMessage(findingsSchema),
		Summary: "Check the commits from OLD to NEW before a push; exit 1 on a critical finding"},
	{Name: "review", Args: "[PATH]", brief: briefReview,
		Summary: "Review a path, or the pending changes"},
	{Name: "survey", Args: "QUERY…", brief: briefWords("Survey the code for: "),
		Summary: "Find where the relevant code is, and what can be reused"},
	{Name: "forge", Args: "PLAN", brief: briefForge, writes: true,
		Summary: "Write a pipeline that carries out a plan"},
	{Name: "retrieve", Args: "KEYWORD…", brief: briefWords("Keywords: "),
		Summary: "Answer from the notes in knowledge/"},
	{Name: "curate", brief: briefCurate, writes: true,
		Summary: "File the notes in knowledge/draft/ into knowledge/"},
}

// Plan is what to give run.Start.
type Plan struct {
	Env     run.Env
	Options run.Options
}

// Plan adds the job to the options that the user gave, whose Prompt is
// an extra instruction or empty. It returns nil if there is nothing to do.
func (s Shortcut) Plan(env run.Env, args []string, o run.Options) (*Plan, error) {
	if s.writes {
		env.Dir = env.Config.Checkout
	}
	job, err := s.brief(env, args)
	if job == nil {
		return nil, err
	}
	o.Prompt = strings.TrimSpace(job.prompt + "\n\n" + o.Prompt)
	o.Data = job.data
	o.Judge = job.judge
	o.Procedure = s.Name
	o.Labels = text.Union([]string{s.Name}, o.Labels)
	if s.Schema != nil {
		o.JSONSchema = s.Schema
	}
	if !s.writes {
		o.DisallowedTools = text.Union(o.DisallowedTools, claude.EditingTools)
	}
	if o.AllowedTools != nil { // the user's list replaces the procedure's, but the job needs those tools
		own, err := procedure.Load(env.Config, s.Name, env.Log)
		if err != nil {
			return nil, err
		}
		o.Granted = own.AllowedTools
	}
	return &Plan{Env: env, Options: o}, nil
}

// NothingToDo is the result of a job that has no Plan.
func (s Shortcut) NothingToDo() *event.Result {
	result := &event.Result{Content: "There is nothing to " + s.Name + "."}
	result.End(nil)
	return result
}

func briefWords(lead string) func(run.Env, []string) (*brief, error) {
	return func(_ run.Env, args []string) (*brief, error) {
		return &brief{prompt: lead + strings.Join(args, " ")}, nil
	}
}

func briefReview(_ run.Env, args []string) (*brief, error) {
	if len(args) == 0 {
		return &brief{prompt: "Review the pending changes."}, nil
	}
	if err := mustExist(args[0]); err != nil {
		return nil, err
	}
	return &brief{prompt: "Review this path: " + strconv.Quote(args[0])}, nil
}

func mustExist(path string) error {
	if _, err := os.Stat(path); err != nil {
		return fault.Errorf(fault.NotFound, "there is no %s", path)
	}
	return nil
}
