package spawn

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/parked"
	"perclst/lib/text"
	"perclst/lib/tty"
)

// What the model is told of a denial.
const (
	noQuestions    = "Nobody answers questions in this run. Use your own judgement, and say what you assumed."
	deniesAll      = "This run denies every call that needs permission."
	outsideSandbox = "This is outside your sandbox. Do not look for a way round it: go on without it, and say so."
	nobodyToAsk    = "This call needs permission, and nobody can be asked. Do not try it again."
)

// recentCalls is how many earlier calls a question shows.
const recentCalls = 3

func denial(message string) event.Decision {
	return event.Decision{Behavior: event.Deny, Message: message}
}

// permissions is the queue of claude's questions. The first is being asked, while cancel is set.
type permissions struct {
	queue   []claude.PermissionRequest
	cancel  context.CancelFunc
	askedAt time.Time
	answers chan answer
	always  []string
	edits   bool           // the user has allowed all edits in the workspace
	recent  []claude.Block // the last tool calls
	// mode is the permission mode, once the agent has begun a plan or had one approved.
	mode string
	// unanswered is what nobody could be asked, and why not.
	unanswered []claude.PermissionRequest
	whyNot     error
}

type answer struct {
	requestID string
	decision  event.Decision
	err       error
}

func (a *attempt) decide(request claude.PermissionRequest) {
	a.permissions.queue = append(a.permissions.queue, a.place(a.settings.Complete(request)))
	a.askNext()
}

// askNext answers what needs no person, up to the first question that does.
func (a *attempt) askNext() {
	p := &a.permissions
	for len(p.queue) > 0 && p.cancel == nil && !a.closing {
		request := p.queue[0]
		decision, by := a.standingAnswer(request)
		if by == "" {
			ctx, cancel := context.WithCancel(a.ctx)
			p.cancel = cancel
			p.askedAt = time.Now()
			sessionID := a.announced
			question := a.question(request)
			go func() {
				decision, err := a.ask(ctx, sessionID, request, question)
				p.answers <- answer{request.RequestID, decision, err}
			}()
			return
		}
		p.queue = p.queue[1:]
		a.respond(request, decision, by)
	}
}

// standingAnswer returns what the user has already decided, and through what; by is "" if nothing.
func (a *attempt) standingAnswer(request claude.PermissionRequest) (decision event.Decision, by string) {
	p := &a.permissions
	granted := func(rule string) bool {
		return rule != "" &&
			(slices.Contains(a.request.AllowedTools, rule) || slices.Contains(p.always, rule))
	}
	switch policy := a.request.OnPermission; {
	case request.Confined:
		return event.Decision{Behavior: event.Allow}, "sandbox"
	case request.Crossing != nil && policy == "deny":
		return denial(outsideSandbox), "sandbox"
	case !request.OnceOnly && granted(claude.ExactRule(request.Tool, request.Input)):
		return event.Decision{Behavior: event.Allow}, "rule"
	case (a.request.EditsAllowed || p.edits) && a.editsWorkspace(request):
		return event.Decision{Behavior: event.Allow}, "rule"
	case request.Tool == claude.AskUserQuestion && (policy == "allow" || policy == "deny"):
		return denial(noQuestions), "policy"
	case policy == "allow" && !request.NeedsPerson:
		return event.Decision{Behavior: event.Allow}, "policy"
	case policy == "deny":
		return denial(deniesAll), "policy"
	}
	return event.Decision{}, ""
}

// editsWorkspace reports whether allowing all edits in the workspace covers the request.
func (a *attempt) editsWorkspace(request claude.PermissionRequest) bool {
	// Old versions ask about an edit in plan mode as about any other.
	planning := cmp.Or(a.permissions.mode, a.request.PermissionMode) == claude.PlanMode
	return !planning && request.EditsWithin(a.request.Cwd, a.request.EditsExcept)
}

// noteCall keeps the last tool calls, which a question shows, and the start of a plan.
func (p *permissions) noteCall(call claude.Block) {
	if call.Name == "EnterPlanMode" {
		p.mode = claude.PlanMode
	}
	p.recent = append(p.recent[max(0, len(p.recent)-recentCalls):], call)
}

func (a *attempt) question(request claude.PermissionRequest) event.Question {
	question := event.Question{
		ToolName: request.Tool, Input: request.Input, Rules: request.Rules(), Reason: request.Reason,
		Title: a.request.Title, Subagent: request.Subagent,
	}
	if a.editsWorkspace(request) {
		question.Workspace = a.request.Cwd
	}
	for _, call := range a.permissions.recent {
		if call.ID == request.ToolUseID {
			break
		}
		question.Recent = append(question.Recent, text.Line(claude.ToolLabel(call.Name, call.Input), 200))
	}
	return question
}

func (a *attempt) ask(
	ctx context.Context, sessionID string, request claude.PermissionRequest, question event.Question,
) (event.Decision, error) {
	if a.request.OnPermission != "wait" {
		return tty.Ask(ctx, question, a.log)
	}
	home, err := home.Find()
	if err != nil {
		return event.Decision{}, err
	}
	waiting := parked.Question{ClaudeSessionID: sessionID, InboxID: cmp.Or(a.inboxID, sessionID), Question: question}
	return parked.Desk{Home: home}.Ask(ctx, waiting, func(id string) {
		a.emit(event.Event{
			Type: event.Parked, QuestionID: id,
			ToolUseID: request.ToolUseID, ToolName: request.Tool, Input: request.Input,
		})
	})
}

func (a *attempt) settle(given answer) {
	p := &a.permissions
	p.cancel()
	p.cancel = nil
	defer a.askNext()
	if len(p.queue) == 0 || p.queue[0].RequestID != given.requestID || a.ctx.Err() != nil {
		return // withdrawn
	}
	request := p.queue[0]
	p.queue = p.queue[1:]
	switch {
	case fault.Is(given.err, fault.Interrupted):
		a.cancel(given.err)
	case request.Crossing != nil && fault.Is(given.err, fault.NoTerminal): // the user has already said no
		a.respond(request, denial(outsideSandbox), "sandbox")
	case given.err != nil:
		p.unanswered = append(p.unanswered, request)
		p.whyNot = given.err
		a.respond(request, denial(nobodyToAsk), "nobody")
	default:
		a.respond(request, given.decision, "user")
	}
}

func (a *attempt) respond(request claude.PermissionRequest, decision event.Decision, by string) {
	e := event.Event{
		Type: event.Permission, Behavior: event.Deny, By: by,
		ToolUseID: request.ToolUseID, ToolName: request.Tool, Input: request.Input,
	}
	if by == "user" {
		e.WaitedMS = time.Since(a.permissions.askedAt).Milliseconds()
	}
	if decision.Behavior != event.Allow {
		a.tally.deny(event.Denial{ToolName: request.Tool, ToolUseID: request.ToolUseID, ToolInput: request.Input})
		if request.Crossing != nil {
			a.tally.block(*request.Crossing)
		}
		a.emit(e)
		a.claude.Deny(request.RequestID, cmp.Or(decision.Message, "The user denied this call."))
		return
	}
	e.Behavior = event.Allow
	if decision.Always {
		e.Rules = request.Rules()
		a.permissions.always = append(a.permissions.always, e.Rules...)
	}
	if request.Tool == claude.ExitPlanMode {
		a.permissions.mode = "default"
	}
	if decision.Edits && a.editsWorkspace(request) {
		e.Workspace = a.request.Cwd
		a.permissions.edits = true
	}
	if !request.Confined { // inside a sandbox there was no question
		a.emit(e)
	}
	a.claude.Allow(request.RequestID, claude.WithAnswers(request.Input, decision.Answers), e.Rules)
}

func (a *attempt) withdraw(requestID string) {
	p := &a.permissions
	if p.cancel != nil && len(p.queue) > 0 && p.queue[0].RequestID == requestID {
		p.cancel()
	}
	p.queue = slices.DeleteFunc(p.queue, func(request claude.PermissionRequest) bool {
		return request.RequestID == requestID
	})
}

// withdrawQuestions returns once the terminal has been restored.
func (a *attempt) withdrawQuestions() {
	p := &a.permissions
	p.queue = nil
	if p.cancel != nil {
		p.cancel()
		<-p.answers
		p.cancel = nil
	}
}

// failure is the error for the questions that nobody could be asked, if there were any.
func (p *permissions) failure(alreadyAllowed []string) error {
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
			hint = "only a person can allow this: " +
				"run it on a terminal, or with --on-permission wait and perclst approve"
			ruleWouldDo = false
		case request.OnceOnly:
			ruleWouldDo = false
		case exact != nil && len(exact[0]) <= event.MaxRule:
			rules = append(rules, exact...)
		default:
			rules = append(rules, request.Tool)
		}
	}
	names := strings.Join(text.Union(tools), ", ")
	failure := fault.Errorf(fault.PermissionRequired, "%s needed an answer, and there is no terminal to ask on", names)
	if rules != nil && ruleWouldDo {
		failure.AllowedTools = text.Union(rules, alreadyAllowed) // the flag replaces the list
		hint = "allow it with: --allowed-tools " + text.ShellWords(failure.AllowedTools)
	}
	return failure.WithHint(hint)
}
