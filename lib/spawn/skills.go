package spawn

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/text"
)

// Each hook on a call gets its own allowance of context, so a long skill is spread over several.
const (
	hookParts = 6
	partSize  = claude.MaxHookContext - 100 // leaves room for the part's label
)

// skills connects claude's callbacks to perclst-hook. Callbacks, unlike command
// hooks, need no change to the user's settings and outlive disableAllHooks.
type skills struct {
	args  []string                       // for perclst-hook; nil if skills are off
	parts map[string][]claude.HookOutput // by tool call
	held  map[string]bool
}

// setUpSkills returns the callbacks to ask claude for: none if skills are off.
func (a *attempt) setUpSkills() (claude.Hooks, error) {
	scope, on := claude.SkillScopeArgs(a.request.ClaudeArgs)
	if !on || a.request.NoSkills {
		return nil, nil
	}
	if _, err := proc.Plumbing("perclst-hook"); err != nil {
		return nil, err
	}
	a.skills = skills{parts: map[string][]claude.HookOutput{}, held: map[string]bool{}}
	// A part may lose a tenth of its size to ending at a line break.
	a.skills.args = []string{"--dir=" + a.request.Cwd, fmt.Sprint("--max-context=", hookParts*partSize*9/10)}
	a.skills.args = append(a.skills.args, scope...)
	if a.request.NoProjectSettings { // the project's own skills are only text, and still come
		a.skills.args = append(a.skills.args, "--no-project-plugins")
	}
	callbacks := make([]string, hookParts)
	for i := range callbacks {
		callbacks[i] = strconv.Itoa(i)
	}
	return claude.SkillHooks(callbacks), nil
}

// callHook runs perclst-hook once for an event, however many callbacks the event has.
func (a *attempt) callHook(m claude.HookCall) {
	if m.Callback == boundaryCallback {
		a.guard(m)
		return
	}
	parts, known := a.skills.parts[m.ToolUseID]
	if !known {
		parts = split(a.runHook(m.Input, m.ToolUseID))
		if m.ToolUseID != "" {
			a.skills.parts[m.ToolUseID] = parts
		}
	}
	var output claude.HookOutput
	if i, err := strconv.Atoi(m.Callback); err == nil && i >= 0 && i < len(parts) {
		output = parts[i]
	}
	a.claude.Respond(m.RequestID, output)
}

func (a *attempt) runHook(input []byte, toolUseID string) (output claude.HookOutput) {
	call, args := a.tally.calls[toolUseID], a.skills.args
	if call.reply != "" {
		args = append(slices.Clip(args), "--reply="+call.reply)
	}
	ctx, cancel := context.WithTimeout(a.ctx, 30*time.Second)
	defer cancel()
	var injected []string
	err := proc.Call(ctx, "perclst-hook", args, input, &output, func(m fault.Message) {
		if m.Skill != "" {
			injected = append(injected, m.Skill)
		} else {
			a.log.Send(m)
		}
	})
	if err != nil {
		a.log.Warn("hook_failed", "skills were not applied: %v", err)
		return claude.HookOutput{}
	}
	if output.Holds() {
		a.skills.held[toolUseID] = true
	}
	for _, name := range injected {
		a.emit(event.Event{
			Type: event.Skill, Name: name, Held: output.Holds(),
			ToolUseID: toolUseID, ToolName: call.tool, Parent: call.parent,
		})
	}
	return output
}

// split also drops any other opinion, so that no hook can grant a permission.
func split(output claude.HookOutput) []claude.HookOutput {
	if output.Holds() {
		return []claude.HookOutput{claude.Hold(output.Text())}
	}
	chunks := text.Chunks(output.Text(), partSize)
	parts := make([]claude.HookOutput, len(chunks))
	for i, chunk := range chunks {
		if len(chunks) > 1 {
			chunk = fmt.Sprintf("[project rules, part %d of %d]\n%s", i+1, len(chunks), chunk)
		}
		parts[i] = claude.AddContext(chunk)
	}
	return parts
}

// forgetLostSkills has skills injected afresh where a resume drops a hook's context from the history.
func (a *attempt) forgetLostSkills(m claude.Init) {
	if a.skills.args != nil && a.request.Resume && claude.Older(m.Version, claude.TestedVersion) {
		a.runHook(claude.AfterCompaction(m.SessionID), "")
	}
}
