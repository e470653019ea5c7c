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
	"perclst/lib/jsonline"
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

func (r *run) skillHooks() (map[string][]claude.Hook, error) {
	scope, on := claude.SkillScopeArgs(r.request.ClaudeArgs)
	if !on || r.request.NoSkills {
		return nil, nil
	}
	if _, err := proc.Plumbing("perclst-hook"); err != nil {
		return nil, err
	}
	r.skills = skills{parts: map[string][]claude.HookOutput{}, held: map[string]bool{}}
	// A part may lose a tenth of its size to ending at a line break.
	r.skills.args = []string{"--dir=" + r.request.Cwd, fmt.Sprint("--max-context=", hookParts*partSize*9/10)}
	r.skills.args = append(r.skills.args, scope...)
	if r.request.NoProjectSettings { // the project's own skills are only text, and still come
		r.skills.args = append(r.skills.args, "--no-project-plugins")
	}
	callbacks := make([]string, hookParts)
	for i := range callbacks {
		callbacks[i] = strconv.Itoa(i)
	}
	return map[string][]claude.Hook{
		claude.PreToolUse:   {{Matcher: claude.FileTools, Callbacks: callbacks}},
		claude.SessionStart: {{Matcher: "compact", Callbacks: []string{"compacted"}}},
	}, nil
}

// callHook runs perclst-hook once for an event, however many callbacks the event has.
func (r *run) callHook(m claude.HookCall) {
	parts, known := r.skills.parts[m.ToolUseID]
	if !known {
		parts = split(r.runHook(m.Input, m.ToolUseID))
		if m.ToolUseID != "" {
			r.skills.parts[m.ToolUseID] = parts
		}
	}
	var output claude.HookOutput
	if i, err := strconv.Atoi(m.Callback); err == nil && i >= 0 && i < len(parts) {
		output = parts[i]
	}
	r.claude.Respond(m.RequestID, output)
}

func (r *run) runHook(input []byte, toolUseID string) (output claude.HookOutput) {
	call, args := r.tally.calls[toolUseID], r.skills.args
	if call.reply != "" {
		args = append(slices.Clip(args), "--reply="+call.reply)
	}
	ctx, cancel := context.WithTimeout(r.ctx, 30*time.Second)
	defer cancel()
	var injected []string
	err := proc.Call(ctx, "perclst-hook", args, input, &output, func(m fault.Message) {
		if m.Skill != "" {
			injected = append(injected, m.Skill)
		} else {
			r.log.Send(m)
		}
	})
	if err != nil {
		r.log.Warn("hook_failed", "skills were not applied: %v", err)
		return claude.HookOutput{}
	}
	if output.Holds() {
		r.skills.held[toolUseID] = true
	}
	for _, name := range injected {
		r.emit(event.Event{Type: event.Skill, Name: name, ToolUseID: toolUseID, ToolName: call.tool, Held: output.Holds(), Parent: call.parent})
	}
	return output
}

// split also drops any other opinion, so that no hook can grant a permission.
func split(output claude.HookOutput) []claude.HookOutput {
	if output.Holds() {
		return []claude.HookOutput{claude.Hold(output.Specific.Reason)}
	}
	chunks := text.Chunks(output.Specific.Context, partSize)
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
func (r *run) forgetLostSkills(m claude.Init) {
	if r.skills.args != nil && r.request.Resume && claude.Older(m.Version, claude.TestedVersion) {
		input, _ := jsonline.Marshal(claude.HookInput{Event: claude.SessionStart, Source: "compact", SessionID: m.SessionID}) // strings always encode
		r.runHook(input, "")
	}
}
