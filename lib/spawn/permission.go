package spawn

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/parked"
	"perclst/lib/text"
	"perclst/lib/tty"
)

// permissions is the queue of claude's questions. The first is being asked, while cancel is set.
type permissions struct {
	queue   []claude.PermissionRequest
	cancel  context.CancelFunc
	askedAt time.Time
	answers chan answer
	always  []string
	// unanswered is what nobody could be asked, and why not.
	unanswered []claude.PermissionRequest
	whyNot     error
}

type answer struct {
	requestID string
	decision  event.Decision
	err       error
}

func (r *run) decide(request claude.PermissionRequest) {
	r.permissions.queue = append(r.permissions.queue, r.settings.Complete(request))
	r.askNext()
}

// askNext answers what needs no person, up to the first question that does.
func (r *run) askNext() {
	p := &r.permissions
	for len(p.queue) > 0 && p.cancel == nil && !r.closing {
		request := p.queue[0]
		decision, by := r.standingAnswer(request)
		if by == "" {
			ctx, cancel := context.WithCancel(r.ctx)
			p.cancel, p.askedAt = cancel, time.Now()
			sessionID := r.announced
			go func() {
				decision, err := r.ask(ctx, sessionID, request)
				p.answers <- answer{request.RequestID, decision, err}
			}()
			return
		}
		p.queue = p.queue[1:]
		r.respond(request, decision, by)
	}
}

// standingAnswer returns what the user has already decided, and through what; by is "" if nothing.
func (r *run) standingAnswer(request claude.PermissionRequest) (decision event.Decision, by string) {
	granted := func(rule string) bool {
		return rule != "" && (slices.Contains(r.request.AllowedTools, rule) || slices.Contains(r.permissions.always, rule))
	}
	switch policy := r.request.OnPermission; {
	case !request.OnceOnly && granted(claude.ExactRule(request.Tool, request.Input)):
		return event.Decision{Behavior: event.Allow}, "rule"
	case request.Tool == claude.AskUserQuestion && (policy == "allow" || policy == "deny"):
		return event.Decision{Behavior: event.Deny, Message: "Nobody answers questions in this run. Use your own judgement, and say what you assumed."}, "policy"
	case policy == "allow" && !request.NeedsPerson:
		return event.Decision{Behavior: event.Allow}, "policy"
	case policy == "deny":
		return event.Decision{Behavior: event.Deny, Message: "This run denies every call that needs permission."}, "policy"
	}
	return event.Decision{}, ""
}

func (r *run) ask(ctx context.Context, sessionID string, request claude.PermissionRequest) (event.Decision, error) {
	question := event.Question{
		ToolName: request.Tool, Input: request.Input, Rules: request.Rules(), Reason: request.Reason,
		Title: r.request.Title, Subagent: request.Subagent,
	}
	if r.request.OnPermission != "wait" {
		return tty.Ask(ctx, question, r.log)
	}
	home, err := home.Find()
	if err != nil {
		return event.Decision{}, err
	}
	return parked.Desk{Home: home}.Ask(ctx, sessionID, question, func(id string) {
		r.emit(event.Event{Type: event.Parked, QuestionID: id, ToolUseID: request.ToolUseID, ToolName: request.Tool, Input: request.Input})
	})
}

func (r *run) settle(a answer) {
	p := &r.permissions
	p.cancel()
	p.cancel = nil
	defer r.askNext()
	if len(p.queue) == 0 || p.queue[0].RequestID != a.requestID || r.ctx.Err() != nil {
		return // withdrawn
	}
	request := p.queue[0]
	p.queue = p.queue[1:]
	switch {
	case fault.Is(a.err, fault.Interrupted):
		r.cancel(a.err)
	case a.err != nil:
		p.unanswered, p.whyNot = append(p.unanswered, request), a.err
		r.respond(request, event.Decision{Behavior: event.Deny, Message: "This call needs permission, and nobody can be asked. Do not try it again."}, "nobody")
	default:
		r.respond(request, a.decision, "user")
	}
}

func (r *run) respond(request claude.PermissionRequest, decision event.Decision, by string) {
	e := event.Event{Type: event.Permission, ToolUseID: request.ToolUseID, ToolName: request.Tool, Input: request.Input, Behavior: event.Deny, By: by}
	if by == "user" {
		e.WaitedMS = time.Since(r.permissions.askedAt).Milliseconds()
	}
	if decision.Behavior != event.Allow {
		r.tally.deny(event.Denial{ToolName: request.Tool, ToolUseID: request.ToolUseID, ToolInput: request.Input})
		r.emit(e)
		r.claude.Deny(request.RequestID, cmp.Or(decision.Message, "The user denied this call."))
		return
	}
	e.Behavior = event.Allow
	if decision.Always {
		e.Rules = request.Rules()
		r.permissions.always = append(r.permissions.always, e.Rules...)
	}
	r.emit(e)
	r.claude.Allow(request.RequestID, claude.WithAnswers(request.Input, decision.Answers), e.Rules)
}

func (r *run) withdraw(requestID string) {
	p := &r.permissions
	if p.cancel != nil && len(p.queue) > 0 && p.queue[0].RequestID == requestID {
		p.cancel()
	}
	p.queue = slices.DeleteFunc(p.queue, func(request claude.PermissionRequest) bool { return request.RequestID == requestID })
}

// withdrawQuestions returns once the terminal has been restored.
func (r *run) withdrawQuestions() {
	p := &r.permissions
	p.queue = nil
	if p.cancel != nil {
		p.cancel()
		<-p.answers
		p.cancel = nil
	}
}

// AllowHint starts the hint that lists the rules which a run lacked.
const AllowHint = "allow it with: --allowed-tools"

// failure is the error for the questions that nobody could be asked, if there were any.
func (p *permissions) failure(run *Request) error {
	if p.unanswered == nil {
		return nil
	}
	if !fault.Is(p.whyNot, fault.NoTerminal) {
		return p.whyNot
	}
	var tools, rules []string
	hint := "run it on a terminal, or with --yes to let the agent go on by itself"
	ruleWouldDo := true
	for _, request := range p.unanswered {
		tools = append(tools, request.Tool)
		switch exact := request.Rules(); {
		case request.Tool == claude.AskUserQuestion:
		case request.NeedsPerson:
			hint = "only a person can allow this: run it on a terminal, or with --on-permission wait and perclst approve"
			ruleWouldDo = false
		case request.OnceOnly:
			ruleWouldDo = false
		case exact != nil && len(exact[0]) <= event.MaxRule:
			rules = append(rules, exact...)
		default:
			rules = append(rules, request.Tool)
		}
	}
	if rules != nil && ruleWouldDo {
		hint = AllowHint
		for _, rule := range config.Union(rules, run.AllowedTools) { // the flag replaces the list
			hint += " " + text.ShellQuote(rule)
		}
	}
	names := strings.Join(config.Union(tools), ", ")
	return fault.Errorf(fault.PermissionRequired, "%s needed an answer, and there is no terminal to ask on", names).WithHint(hint)
}
