package main

import (
	"bytes"
	"cmp"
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
	switch err := config.Choose(&f.OnPermission, config.PermissionPolicies); {
	case err != nil:
		return "", a.line.Usagef("--on-permission %v", err)
	case !f.Yes:
		return f.OnPermission, nil
	case f.OnPermission != "" && f.OnPermission != "allow":
		return "", a.line.Usagef("--yes contradicts --on-permission %s", f.OnPermission)
	}
	return "allow", nil
}

// scopeFlags say what a run takes in from its project, and what it may leave behind.
type scopeFlags struct {
	NoProjectSettings bool `long:"no-project-settings" description:"leave out the project's Claude settings, except its deny rules"`
	KeepProcesses     bool `long:"keep-processes" description:"leave running the processes that the run started"`
}

// agentFlags are those of every command that runs a prompt.
type agentFlags struct {
	Name   string   `short:"n" long:"name" value-name:"NAME" description:"name the session"`
	Labels []string `short:"l" long:"label" value-name:"LABEL…" many:"trailing" description:"label the session"`
	modelFlags
	AllowedTools    []string `long:"allowed-tools" value-name:"RULE…" many:"always" description:"allow these without asking"`
	DisallowedTools []string `long:"disallowed-tools" value-name:"RULE…" many:"always" description:"never allow these"`
	PermissionMode  string   `long:"permission-mode" value-name:"MODE" description:"claude's permission mode for this run"`
	policyFlags
	JSONSchema string `long:"json-schema" value-name:"FILE" description:"require an answer that fits this JSON Schema"`
	NoSkills   bool   `long:"no-skills" description:"inject no skills"`
	stdinFlags
	scopeFlags
	config.Limits
	detachFlag
	render.Silence
	OutputOnly bool `long:"output-only" description:"print the answer and nothing else"`
	output
}

// promptFlags are agentFlags where the user chooses the procedure.
type promptFlags struct {
	Procedure string `short:"p" long:"procedure" value-name:"NAME" description:"append this procedure to the system prompt"`
	agentFlags
}

// options reads the prompt, which is args[at], and what follows it for claude.
func (f *promptFlags) options(a *app, args []string, at int) (run.Options, error) {
	if a.dash > at+1 {
		return run.Options{}, a.line.Usagef("unexpected argument %q; quote the prompt, so that it is one argument", args[at+1])
	}
	prompt := args[at]
	if prompt == "-" {
		if f.NoStdin {
			return run.Options{}, a.line.Usagef("the prompt - is read from stdin, which --no-stdin forbids")
		}
		var err error
		if prompt, err = text.Read(os.Stdin, cli.MaxRequest/2); err != nil {
			return run.Options{}, fault.Errorf(fault.InvalidInput, "the prompt on stdin: %v", err)
		}
	}
	o, err := f.agentFlags.options(a, prompt, args[at+1:])
	if err != nil {
		return o, err
	}
	o.Procedure = f.Procedure
	if args[at] == "-" {
		return o, nil
	}
	return o, f.addInput(a, &o)
}

func (f *agentFlags) options(a *app, prompt string, claudeArgs []string) (o run.Options, err error) {
	o.Name, o.Labels, o.Detached = f.Name, f.Labels, f.Detach
	o.Request = spawn.Request{
		Prompt: prompt, ClaudeArgs: claudeArgs, Model: f.Model, Effort: f.Effort, NoSkills: f.NoSkills, Limits: f.Limits,
		AllowedTools: f.AllowedTools, DisallowedTools: f.DisallowedTools, PermissionMode: f.PermissionMode,
		NoProjectSettings: f.NoProjectSettings, KeepProcesses: f.KeepProcesses,
	}
	if o.OnPermission, err = f.policy(a); err != nil || f.JSONSchema == "" {
		return o, err
	}
	schema, err := text.ReadFile(f.JSONSchema, 1<<20)
	if err == nil {
		err = cli.CheckJSON(schema)
	}
	var compact bytes.Buffer
	if err == nil {
		err = json.Compact(&compact, []byte(schema))
	}
	if err != nil {
		return o, fault.Errorf(fault.InvalidInput, "--json-schema %s: %v", f.JSONSchema, err)
	}
	o.JSONSchema = compact.Bytes()
	return o, nil
}

// execute runs what was prepared, showing it as the flags say.
func (f *agentFlags) execute(a *app, r *run.Job) error {
	ctx, stop := cli.Interruptible()
	f.failOnLateInput(stop)
	if f.Detach {
		a.letGo(r.Record.ID, struct {
			SessionID string `json:"session_id"`
			sessionView
		}{r.Record.ID, viewOf(r.Record)})
		return r.Execute(ctx, func(event.Event) {}).Err()
	}
	if a.json {
		activity := &render.Activity{Silence: f.Silence, OutputOnly: f.OutputOnly}
		result := r.Execute(ctx, activity.Add)
		printErr := a.printStream(func(w io.Writer) error { return activity.WriteJSON(w, r.Named(result)) })
		if err := result.Err(); err != nil {
			return err
		}
		return printErr
	}
	if f.OutputOnly {
		result := r.Execute(ctx, func(event.Event) {})
		return cmp.Or(result.Err(), a.printAnswer(render.Answer(result)))
	}

	view := render.NewRun(a.style, f.Silence)
	screen, write := a.stream(view.Status, stop)
	defer screen.Close()
	write(a.style.Accent(text.Line("Session "+r.Record.Name, 0)) + " " + a.style.Dim(r.Record.ID) + "\n")
	result := r.Execute(ctx, func(e event.Event) { write(view.Event(e)) })
	write(view.Result(result))
	return cmp.Or(result.Err(), context.Cause(ctx))
}

// printAnswer writes exactly the answer, but on a terminal makes it safe and ends the line.
func (a *app) printAnswer(answer string) error {
	if a.style.Terminal && answer != "" {
		answer = text.Safe(answer) + "\n"
	}
	_, err := os.Stdout.WriteString(answer)
	return err
}
