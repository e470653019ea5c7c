package spawn

import (
	"context"
	"sync/atomic"
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// attempt is one claude process. Only the loop's goroutine touches it, but for the atomic fields.
type attempt struct {
	*job
	request Request
	claude  *claude.Process
	ctx     context.Context
	stop    context.CancelCauseFunc // ends the run early, with the reason

	skills   skills
	settings *claude.InEffect
	safe     chan struct{} // closes once the sandbox is known to hold
	planning bool
	meter    meter
	idle     *time.Timer

	announced     string // the session
	old           bool   // claude is older than the tested version
	turn          currentTurn
	work          background
	proof         transcript.Proof
	failure       *fault.Error // of the first turn that failed
	cut           *fault.Error // of a turn that a message cut short, until another ends
	stoppedByHook bool
	results       int

	closing bool
	atRest  atomic.Bool // claude is idle, so only its exit is left
	forced  atomic.Bool // we signalled claude, so its exit status says nothing
}

// try runs one claude process to its end.
func (j *job) try(ctx context.Context, request Request) error {
	a := &attempt{job: j, request: request, work: newBackground(), idle: stoppedTimer(), safe: make(chan struct{})}
	a.meter.due = stoppedTimer()
	a.ctx, a.stop = context.WithCancelCause(ctx)
	defer a.stop(nil)
	j.tally.beginProcess()
	if err := a.start(); err != nil {
		return err
	}
	go a.sendPrompt()
	// This is not left to the loop, which a reader that takes no more events can block.
	defer context.AfterFunc(a.ctx, func() { a.cutShort(ctx) })()

	a.loop()
	a.withdrawQuestions()
	a.forceAfter(quietEnd)
	err := a.outcome()
	a.takeBackMessages(err)
	if err != nil || a.work.stopped != nil {
		a.claude.End() // claude may report a task as stopped, and exit before its children have
	}
	return err
}

// start starts claude, and sends it all that comes before the prompt.
func (a *attempt) start() error {
	options := a.request.ClaudeOptions()
	options.Owner = a.owner
	options.Sandbox = a.boundary.Policy
	options.DisallowedTools = text.Union(options.DisallowedTools, claude.Schedulers)
	if budget := float64(a.request.Limits.MaxCost); budget > 0 {
		options.MaxCostUSD = budget - a.tally.earlier.CostUSD
		if options.MaxCostUSD <= 0 {
			return config.Reached("max_cost", budget)
		}
	}
	hooks, err := a.setUpSkills()
	if err != nil {
		return err
	}
	if a.confined() {
		hooks = hooks.WithEveryCall(boundaryCallback)
	} else {
		close(a.safe)
	}
	a.proof = transcript.NewProof(a.request.SessionID, a.request.Cwd)
	a.claude, err = a.startClaude(options)
	if err != nil {
		return err
	}
	changed := a.request.Resume && a.request.SystemPrompt != "" && !a.request.SameSystemPrompt
	a.claude.Initialize(a.request.SystemPrompt, changed, hooks)
	a.claude.AskSettings()
	a.startMeter()
	return nil
}

// sendPrompt waits until the caller lets the prompt go, and the sandbox, if any, is in effect.
func (a *attempt) sendPrompt() {
	for _, ready := range []<-chan struct{}{a.input.begun, a.safe} {
		select {
		case <-ready:
		case <-a.ctx.Done():
		}
	}
	if a.ctx.Err() == nil {
		a.claude.Prompt(a.request.PromptID, a.request.Data, a.request.Prompt)
	}
}

// cutShort interrupts claude and sees that it exits. jobCtx is still live if only a limit ended the attempt.
func (a *attempt) cutShort(jobCtx context.Context) {
	a.claude.Interrupt()
	a.claude.CloseInput()
	if !a.claude.ExitsWithin(proc.Grace) && a.atRest.Load() {
		a.awaitExit(jobCtx)
	}
	a.forceAfter(0)
}

func (a *attempt) loop() {
	a.restartIdleClock()
	a.permissions.answers = make(chan answer, 1)
	stopping := a.ctx.Done()
	for {
		select {
		case message, open := <-a.claude.Messages:
			if !open {
				return
			}
			switch m := message.(type) {
			case claude.Heartbeat:
			case claude.Cost: // an answer to our own question is no sign of life either
				a.reportCost(m)
			default:
				a.handle(message)
				a.restartIdleClock()
			}
		case answered := <-a.permissions.answers:
			a.settle(answered)
			a.restartIdleClock()
		case <-a.meter.due.C:
			a.askDueCost()
		case <-a.mail.arrived:
			a.steer()
			a.review()
		case <-a.input.again:
			a.startTurn()
			a.review()
		case <-a.work.overdue.C:
			a.giveUpMessages()
			a.steer()
			a.review()
		case <-a.idle.C:
			a.stop(config.Reached("idle_timeout", a.request.Limits.IdleTimeout))
		case <-a.work.quiet.C:
			a.work.reportDue = false
			a.work.idle = a.work.idle || !a.work.sendsState
			a.review()
		case <-a.work.limit.C:
			a.stop(a.waitedTooLong())
		case <-stopping:
			stopping = nil
			a.finish()
		}
	}
}

func (a *attempt) handle(message claude.Message) {
	a.turn.evidence.Note(message)
	a.turn.answer.Note(message)
	switch m := message.(type) {
	case claude.Init:
		a.begin(m)
	case claude.Reply:
		a.reply(m)
	case claude.ToolResults:
		a.toolResults(m)
	case claude.Taken:
		a.taken(m.UUID)
	case claude.Retry:
		a.retry(m)
	case claude.UsageLimit:
		a.tally.resetsAt = m.ResetsAt
	case claude.PermissionRequest:
		a.decide(m)
	case claude.Cancel:
		a.withdraw(m.RequestID)
	case claude.HookCall:
		a.callHook(m)
	case claude.UnknownRequest:
		a.claude.Refuse(m)
	case claude.InEffect:
		a.learnSettings(m)
	case claude.Warning:
		a.warn(m.Code, m.Text)
	case claude.Notice:
		a.log.Notice("claude_notice", "%s", m.Text)
	case claude.Compacted:
		a.proof.Compacted(m.UUID)
	case claude.TranscriptLost:
		if a.failure == nil {
			a.failure = notSaved(m.Cause)
		}
	case claude.TaskStarted:
		a.taskStarted(m)
	case claude.TaskEnded:
		a.taskEnded(m)
	case claude.HookStarted:
		a.hookStarted(m)
	case claude.HookEnded:
		a.taskEnded(claude.TaskEnded{ID: m.ID, Stopped: !m.Objects})
	case claude.State:
		a.stateChanged(m)
	case claude.Result:
		a.endTurn(m)
	}
	a.steer()
}

func (a *attempt) begin(m claude.Init) {
	if a.work.stopped != nil || a.ctx.Err() != nil {
		a.claude.Interrupt() // old versions start a turn to report the shell that we stopped
		return
	}
	a.old = claude.Older(m.Version, claude.TestedVersion)
	a.turn.open = true
	a.turn.answer.Unannounced = a.old
	a.work.idle = false
	a.work.reminding = false
	a.work.promptDue = false
	a.work.reportDue = false
	a.work.pause()
	for _, warning := range m.Warnings {
		a.warn(warning.Code, warning.Text)
	}
	if a.announced == m.SessionID {
		return
	}
	a.announced = m.SessionID
	a.tally.result.SessionID = m.SessionID
	a.tally.result.Model = m.Model
	a.emit(event.Event{
		Type: event.Init, SessionID: m.SessionID, Model: m.Model,
		PermissionMode: m.PermissionMode, ClaudeVersion: m.Version,
	})
	a.forgetLostSkills(m)
}

func (a *attempt) reply(m claude.Reply) {
	a.tally.reply(m)
	a.meter.noteReply()
	if m.Error != "" {
		return // the result repeats it as the error
	}
	if m.Parent == "" && !m.Synthetic && a.work.stopped == nil {
		a.proof.Replied(m.ID)
		a.confirmMessages()
	}
	for _, block := range m.Blocks {
		if block.IsCall() {
			a.work.called(block)
			a.permissions.noteCall(block)
			a.tally.open(block, m)
		} else if block.Text == "" {
			continue
		}
		a.emit(event.Event{
			Type: event.Type(block.Type), Text: block.Text,
			ToolUseID: block.ID, ToolName: block.Name, Input: block.Input, Parent: m.Parent,
		})
	}
}

func (a *attempt) toolResults(m claude.ToolResults) {
	for _, result := range m.Results {
		held := a.skills.held[result.ID]
		answered := a.tally.close(result.ID)
		a.emit(event.Event{
			Type: event.ToolResult, ToolUseID: result.ID, ToolName: answered.tool,
			Content: result.Content, IsError: result.IsError && !held, Held: held, Parent: m.Parent,
		})
		delete(a.skills.parts, result.ID)
		if a.confined() && answered.tool == "Bash" {
			a.learnFromCommand(result.Content, result.IsError)
		}
	}
	if m.Parent == "" {
		a.work.reportDue = false // reports go to the model beside tool results
	}
	if a.hasBudget() {
		a.askCost()
	}
	if m.Results != nil {
		a.checkSize(m.Parent)
	}
}

func (a *attempt) retry(m claude.Retry) {
	a.emit(event.Event{
		Type: event.Retry, Attempt: m.Attempt, MaxRetries: m.MaxRetries, DelayMS: m.DelayMS,
		ErrorStatus: m.Status, Error: m.Error,
	})
	if !claude.IsAuthFailure(m.Error, m.Status) {
		a.tally.authFailures = 0
		return
	}
	// One retry may be a token being refreshed. The other nine take three minutes.
	a.tally.authFailures++
	if a.tally.authFailures > 1 && m.Attempt > 1 {
		a.stop(claude.AuthFailure(m.Explain()))
	}
}
