package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/spawn"
	"perclst/lib/text"
)

// modelFlags choose the model.
type modelFlags struct {
	Model  string `long:"model" value-name:"MODEL" description:"a model's alias or full name"`
	Effort string `long:"effort" value-name:"LEVEL" description:"low, medium, high, xhigh or max"`
}

// policyFlags say how permission requests are answered.
type policyFlags struct {
	OnPermission string `long:"on-permission" value-name:"POLICY" description:"ask (default), deny, allow or wait"`
	Yes          bool   `short:"y" long:"yes" description:"the same as --on-permission allow"`
}

func (f policyFlags) policy(a *app) (string, error) {
	if err := config.Choose(&f.OnPermission, config.PermissionPolicies); err != nil {
		return "", a.line.Usagef("--on-permission %v", err)
	}
	switch {
	case !f.Yes:
		return f.OnPermission, nil
	case f.OnPermission != "" && f.OnPermission != "allow":
		return "", a.line.Usagef("--yes contradicts --on-permission %s", f.OnPermission)
	}
	return "allow", nil
}

//nolint:lll // a struct tag cannot be wrapped
type projectSettingsFlag struct {
	NoProjectSettings bool `long:"no-project-settings" description:"leave out the project's Claude settings, except its deny rules"`
}

// scopeFlags say what a run takes in from its project, and what it may leave behind.
type scopeFlags struct {
	projectSettingsFlag
	KeepProcesses bool `long:"keep-processes" description:"leave running the processes that the run started"`
}

// agentFlags are those of every command that runs a prompt.
type agentFlags struct {
	Name   string   `short:"n" long:"name" value-name:"NAME" description:"name the session"`
	Labels []string `short:"l" long:"label" value-name:"LABEL…" many:"trailing" description:"label the session"`
	modelFlags
	AllowedTools    []string `long:"allowed-tools" value-name:"RULE…" many:"always" description:"allow without asking"`
	DisallowedTools []string `long:"disallowed-tools" value-name:"RULE…" many:"always" description:"never allow"`
	PermissionMode  string   `long:"permission-mode" value-name:"MODE" description:"claude's mode for this run"`
	policyFlags
	JSONSchema string `long:"json-schema" value-name:"FILE" description:"require an answer that fits this JSON Schema"`
	NoSkills   bool   `long:"no-skills" description:"inject no skills"`
	stdinFlags
	scopeFlags
	sandboxFlags
	config.Limits
	detachFlag
	render.Silence
	OutputOnly bool `long:"output-only" description:"print the answer and nothing else"`
	output
}

// promptFlags are agentFlags where the user chooses the procedure.
type promptFlags struct {
	Procedure string `short:"p" long:"procedure" value-name:"NAME" description:"add a procedure to the system prompt"`
	agentFlags
}

// options reads the prompt, which is args[at], and what follows it for claude.
func (f *promptFlags) options(a *app, args []string, at int) (run.Options, error) {
	if a.dash > at+1 {
		const advice = "quote the prompt, so that it is one argument"
		return run.Options{}, a.line.Usagef("unexpected argument %q; %s", args[at+1], advice)
	}
	o, err := f.agentFlags.options(a, args[at], args[at+1:])
	if err != nil {
		return o, err
	}
	o.Procedure = f.Procedure
	if o.Prompt == "-" {
		o.Prompt, err = f.readPrompt(a)
	} else {
		err = f.addInput(a, &o)
	}
	return o, err
}

func (f *promptFlags) readPrompt(a *app) (string, error) {
	if f.NoStdin {
		return "", a.line.Usagef("the prompt - is read from stdin, which --no-stdin forbids")
	}
	prompt, err := text.Read(os.Stdin, cli.MaxRequest/2)
	if err != nil {
		return "", fault.Errorf(fault.InvalidInput, "the prompt on stdin: %v", err)
	}
	return prompt, nil
}

func (f *agentFlags) options(a *app, prompt string, claudeArgs []string) (run.Options, error) {
	policy, err := f.policy(a)
	if err != nil {
		return run.Options{}, err
	}
	schema, err := readSchema(f.JSONSchema)
	if err != nil {
		return run.Options{}, fault.Errorf(fault.InvalidInput, "--json-schema %s: %v", f.JSONSchema, err)
	}
	request := spawn.Request{
		Prompt: prompt, ClaudeArgs: claudeArgs, JSONSchema: schema,
		Model: f.Model, Effort: f.Effort, Limits: f.Limits,
		AllowedTools: f.AllowedTools, DisallowedTools: f.DisallowedTools,
		PermissionMode: f.PermissionMode, OnPermission: policy,
		NoSkills: f.NoSkills, NoProjectSettings: f.NoProjectSettings, KeepProcesses: f.KeepProcesses,
	}
	return f.confine(a, run.Options{Request: request, Name: f.Name, Labels: f.Labels, Detached: f.Detach})
}

// readSchema returns the JSON in a file on one line, or nil if path is empty.
func readSchema(path string) (json.RawMessage, error) {
	if path == "" {
		return nil, nil
	}
	schema, err := text.ReadFile(path, 1<<20)
	if err != nil {
		return nil, err
	}
	if err := cli.CheckJSON(schema); err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, []byte(schema))
	return compact.Bytes(), err
}

// execute runs what was prepared, showing it as the flags say. The run's own failure matters more than one to print.
func (f *agentFlags) execute(a *app, job *run.Job) error {
	ctx, stop := cli.Interruptible()
	if f.silent != nil {
		go f.silent.StopOnData(stop)
	}
	var result *event.Result
	var printErr error
	switch {
	case f.Detach:
		a.letGo(job.Record.ID, detachedView{job.Record.ID, viewOf(job.Record)})
		result = job.Execute(ctx, func(event.Event) {})
	case a.json:
		activity := &render.Activity{Silence: f.Silence, OutputOnly: f.OutputOnly}
		result = job.Execute(ctx, activity.Add)
		printErr = a.printStream(func(w io.Writer) error { return activity.WriteJSON(w, job.Named(result)) })
	case f.OutputOnly:
		result = job.Execute(ctx, func(event.Event) {})
		printErr = a.printAnswer(result.Answer())
	default:
		result = f.showLive(ctx, stop, a, job)
		printErr = context.Cause(ctx)
	}
	if err := result.Err(); err != nil {
		return err
	}
	return printErr
}

// detachedView is what is printed of a session that is left to run.
type detachedView struct {
	SessionID string `json:"session_id"`
	sessionView
}

// showLive prints each event as it comes. If it cannot, it stops the run.
func (f *agentFlags) showLive(ctx context.Context, stop context.CancelCauseFunc, a *app, job *run.Job) *event.Result {
	view := render.NewNarrator(a.style, f.Silence)
	screen, write := a.stream(view.Status, stop)
	defer screen.Close()
	write(a.style.Accent(text.Line("Session "+job.Record.Name, 0)) + " " + a.style.Dim(job.Record.ID) + "\n")
	result := job.Execute(ctx, func(e event.Event) { write(view.Event(e)) })
	write(view.Result(result))
	return result
}

// printAnswer writes exactly the answer, but on a terminal makes it safe and ends the line.
func (a *app) printAnswer(answer string) error {
	if a.style.Terminal && answer != "" {
		answer = text.Safe(answer) + "\n"
	}
	_, err := os.Stdout.WriteString(answer)
	return err
}
