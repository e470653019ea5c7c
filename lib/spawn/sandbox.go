package spawn

import (
	"context"
	"encoding/json"
	"slices"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/sandbox"
)

// boundaryCallback is the hook that sees every tool call of a sandboxed run, also those that a rule allows.
const boundaryCallback = "sandbox"

// maxBlocked keeps a command that complains of each file in a tree from filling the result.
const maxBlocked = 100

// OpenSandbox readies the request's sandbox, or returns nil if it asks for none.
func (r *Request) OpenSandbox(ctx context.Context) (*sandbox.Policy, error) {
	store, err := home.Find()
	if r.Sandbox == nil {
		if err == nil {
			sandbox.Tidy(store, r.Cwd)
		}
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	policy, err := sandbox.New(store, r.Cwd, *r.Sandbox)
	if err != nil {
		return nil, err
	}
	policy.Hide(r.SandboxHides...)
	if memory := claude.LeakingMemory(policy, r.Cwd); memory != "" {
		return nil, fault.Errorf(fault.InvalidInput, "%s is a link to a file that the sandbox hides", memory).
			WithHint("remove the link: Claude Code would give that file to the model")
	}
	if link := policy.ReplaceableLink(); link != "" {
		return nil, fault.Errorf(fault.InvalidInput, "%s is a link, which the sandbox cannot protect", link).
			WithHint("put the real file or folder in its place: an agent could swap the link for settings of its own")
	}
	prepared := make(chan error, 1)
	go func() { prepared <- policy.Prepare(ctx) }()
	refusal := claude.CanConfine(r.ClaudeCommand)
	if err := <-prepared; err != nil {
		return nil, err
	}
	if refusal != nil {
		return nil, refusal
	}
	return policy, policy.HoldPlaces()
}

// checkSandbox settles the request's grants, and refuses what would undo its sandbox.
func (r *Request) checkSandbox() error {
	if r.Sandbox == nil {
		return nil
	}
	grants, err := r.Sandbox.Clean(r.Cwd)
	if err != nil {
		return err
	}
	r.Sandbox = &grants
	// What is inside needs no rule.
	r.AllowedTools = slices.DeleteFunc(slices.Clone(r.AllowedTools), func(rule string) bool {
		return claude.WidensSandbox(rule) && !slices.Contains(r.SandboxExcepts, rule)
	})
	return claude.CheckConfined(r.PermissionMode, r.ClaudeArgs)
}

// workConfined is work inside the request's sandbox, if it has one.
func (j *job) workConfined(ctx context.Context, request Request) error {
	policy, err := request.OpenSandbox(ctx)
	if err != nil {
		return err
	}
	if policy == nil {
		return j.work(ctx, request)
	}
	j.boundary = claude.Boundary{Policy: policy, Dir: request.Cwd, Excepted: request.SandboxExcepts}
	err = j.work(ctx, request)
	j.owner.End()
	collectErr := policy.Collect(context.WithoutCancel(ctx))
	if err == nil {
		return collectErr
	}
	if collectErr != nil {
		j.warn("commits_not_saved", collectErr.Error())
	}
	return err
}

func (j *job) confined() bool { return j.boundary.Policy != nil }

// learnSettings lets the prompt of a sandboxed run go, or ends the run, by what claude says is in effect.
func (a *attempt) learnSettings(settings claude.InEffect) {
	first := a.settings == nil
	a.settings = &settings
	if !a.confined() || !first {
		return
	}
	if err := settings.CheckSandbox(); err != nil {
		a.stop(err)
		return
	}
	close(a.safe)
}

// guard has claude ask about each call that would leave the sandbox, whatever its rules say.
func (a *attempt) guard(m claude.HookCall) {
	var call claude.HookInput
	if err := json.Unmarshal(m.Input, &call); err != nil {
		a.claude.Respond(m.RequestID, claude.Hold("The sandbox could not read this call."))
		return
	}
	a.boundary.Dir = call.Cwd
	a.boundary.SessionID = call.SessionID
	a.planning = call.PermissionMode == claude.PlanMode
	crossing := a.boundary.Crossing(call.ToolName, call.ToolInput)
	if crossing == nil || claude.IsMCP(call.ToolName) { // a rule that names an MCP tool is the way to allow it
		a.claude.Respond(m.RequestID, claude.HookOutput{})
		return
	}
	a.claude.Respond(m.RequestID, claude.Demand(crossing.String()+" is outside the sandbox"))
}

// learnFromCommand notes what a command was refused. If none can run at all, the run fails.
func (a *attempt) learnFromCommand(output string, failed bool) {
	a.tally.block(a.boundary.RefusedWrites(output)...)
	if err := claude.SandboxFailure(output); err != nil && failed {
		a.stop(err)
	}
}

// place marks a request as inside or outside the sandbox.
func (a *attempt) place(request claude.PermissionRequest) claude.PermissionRequest {
	if !a.confined() {
		return request
	}
	request.Crossing = a.boundary.Crossing(request.Tool, request.Input)
	if request.Crossing != nil {
		request.NeedsPerson = true
		request.OnceOnly = request.OnceOnly || !claude.IsMCP(request.Tool)
		return request
	}
	request.Confined = claude.Confines(request.Tool) && !request.Demanded && !a.planning
	return request
}

// block lists in the result what the sandbox stopped, once for each thing.
func (t *tally) block(stopped ...event.Blocked) {
	for _, blocked := range stopped {
		if len(t.result.Blocked) < maxBlocked && !slices.Contains(t.result.Blocked, blocked) {
			t.result.Blocked = append(t.result.Blocked, blocked)
		}
	}
}
