package spawn

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/proc"
	"perclst/lib/transcript"
)

// run is one claude process. Only the loop's goroutine touches it, but for the atomic fields.
type run struct {
	*job
	request *Request
	claude  *claude.Process
	ctx     context.Context
	stop    context.CancelCauseFunc // ends the run early, with the reason

	skills     skills
	settings   *claude.InEffect
	costBefore *float64
	idle       *time.Timer

	announced     string // the session
	old           bool   // claude is older than the tested version
	turn          turn
	work          background
	proof         transcript.Proof
	failure       *fault.Error // of the first turn that failed
	stoppedByHook bool
	results       int

	closing bool
	atRest  atomic.Bool // claude is idle, so only its exit is left
	forced  atomic.Bool // we signalled claude, so its exit status says nothing
}

// attempt runs one claude process to its end.
func (j *job) attempt(ctx context.Context, request *Request) error {
	r := &run{job: j, request: request, work: newBackground(), idle: stoppedTimer()}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	j.tally.beginProcess()
	options := request.ClaudeOptions()
	options.Owner = j.owner
	options.DisallowedTools = config.Union(options.DisallowedTools, claude.Schedulers)
	if budget := float64(request.Limits.MaxCost); budget > 0 {
		if options.MaxCostUSD = budget - j.tally.earlier.CostUSD; options.MaxCostUSD <= 0 {
			return config.Reached("max_cost", budget)
		}
	}
	hooks, err := r.skillHooks()
	if err != nil {
		return err
	}
	r.proof = transcript.NewProof(request.SessionID, request.Cwd)
	if r.claude, err = claude.Start(options); err != nil {
		return err
	}
	changed := r.request.Resume && r.request.SystemPrompt != "" && !r.request.SameSystemPrompt
	r.claude.Initialize(r.request.SystemPrompt, changed, hooks)
	r.claude.AskSettings()
	r.askCost()
	go func(q Request) {
		if err := j.ready(); err != nil {
			r.stop(err)
		} else if r.ctx.Err() == nil {
			r.claude.Prompt(q.PromptID, q.Data, q.Prompt)
		}
	}(*request)
	// Not in the loop, which a reader that takes no more events can block.
	defer context.AfterFunc(r.ctx, func() {
		r.claude.Interrupt()
		r.claude.CloseInput()
		if !r.claude.ExitsWithin(proc.Grace) && r.atRest.Load() {
			r.awaitExit(ctx) // a limit of its own ended the turn, and nobody is in a hurry
		}
		r.forceAfter(0)
	})()

	r.loop()
	r.withdrawQuestions()
	r.forceAfter(quietEnd)
	err = r.outcome()
	if err != nil || r.work.stopped != nil {
		r.claude.End() // claude may report a task as stopped, and exit before its children have
	}
	return err
}

func (r *run) loop() {
	r.restartIdleClock()
	r.permissions.answers = make(chan answer, 1)
	stopping := r.ctx.Done()
	for {
		select {
		case message, open := <-r.claude.Messages:
			if !open {
				return
			}
			if _, lifeless := message.(claude.Heartbeat); !lifeless {
				r.handle(message)
				r.restartIdleClock()
			}
		case answered := <-r.permissions.answers:
			r.settle(answered)
			r.restartIdleClock()
		case <-r.idle.C:
			r.stop(config.Reached("idle_timeout", r.request.Limits.IdleTimeout))
		case <-r.work.quiet.C:
			r.work.reportDue = false
			r.work.idle = r.work.idle || !r.work.sendsState
			r.review()
		case <-r.work.limit.C:
			r.stop(r.waitedTooLong())
		case <-stopping:
			stopping = nil
			r.finish()
		}
	}
}

func (r *run) handle(message claude.Message) {
	r.turn.evidence.Note(message)
	r.turn.answer.Note(message)
	switch m := message.(type) {
	case claude.Init:
		r.begin(m)
	case claude.Reply:
		r.reply(m)
	case claude.ToolResults:
		r.toolResults(m)
	case claude.Retry:
		r.retry(m)
	case claude.Cost:
		r.reportCost(m)
	case claude.UsageLimit:
		r.tally.resetsAt = m.ResetsAt
	case claude.PermissionRequest:
		r.decide(m)
	case claude.Cancel:
		r.withdraw(m.RequestID)
	case claude.HookCall:
		r.callHook(m)
	case claude.UnknownRequest:
		r.claude.Refuse(m)
	case claude.InEffect:
		r.settings = &m
	case claude.Warning:
		r.warn(m.Code, m.Text)
	case claude.Notice:
		r.log.Notice("claude_notice", "%s", m.Text)
	case claude.Compacted:
		r.proof.Compacted(m.UUID)
	case claude.TranscriptLost:
		r.failure = cmp.Or(r.failure, notSaved(m.Cause))
	case claude.TaskStarted:
		r.taskStarted(m)
	case claude.TaskEnded:
		r.taskEnded(m)
	case claude.HookStarted:
		r.hookStarted(m)
	case claude.HookEnded:
		r.taskEnded(claude.TaskEnded{ID: m.ID, Stopped: !m.Objects})
	case claude.State:
		r.stateChanged(m)
	case claude.Result:
		r.endTurn(m)
	}
}

func (r *run) begin(m claude.Init) {
	if r.work.stopped != nil || r.ctx.Err() != nil {
		r.claude.Interrupt() // old versions start a turn to report the shell that we stopped
		return
	}
	r.old = claude.Older(m.Version, claude.TestedVersion)
	r.turn.open = true
	r.turn.answer.Unannounced = r.old
	r.work.idle = false
	r.work.reminding = false
	r.work.promptDue = false
	r.work.reportDue = false
	r.work.pause()
	for _, warning := range m.Warnings {
		r.warn(warning.Code, warning.Text)
	}
	if r.announced == m.SessionID {
		return
	}
	r.announced = m.SessionID
	r.tally.result.SessionID = m.SessionID
	r.tally.result.Model = m.Model
	r.emit(event.Event{Type: event.Init, SessionID: m.SessionID, Model: m.Model, PermissionMode: m.PermissionMode, ClaudeVersion: m.Version})
	r.forgetLostSkills(m)
}

func (r *run) reply(m claude.Reply) {
	r.tally.reply(m)
	if m.Error != "" {
		return // the result repeats it as the error
	}
	if m.Parent == "" && !m.Synthetic && r.work.stopped == nil {
		r.proof.Replied(m.ID)
	}
	for _, block := range m.Blocks {
		if block.Type == "tool_use" {
			r.work.called(block)
			r.tally.open(block, m)
		} else if block.Text == "" {
			continue
		}
		r.emit(event.Event{Type: event.Type(block.Type), Text: block.Text, ToolUseID: block.ID, ToolName: block.Name, Input: block.Input, Parent: m.Parent})
	}
}

func (r *run) toolResults(m claude.ToolResults) {
	for _, result := range m.Results {
		held := r.skills.held[result.ID]
		r.emit(event.Event{
			Type: event.ToolResult, ToolUseID: result.ID, ToolName: r.tally.close(result.ID).tool,
			Content: result.Content, IsError: result.IsError && !held, Held: held, Parent: m.Parent,
		})
		delete(r.skills.parts, result.ID)
	}
	if m.Parent == "" {
		r.work.reportDue = false // reports go to the model beside tool results
	}
	r.askCost()
	if m.Results != nil {
		r.checkSize(m.Parent)
	}
}

func (r *run) retry(m claude.Retry) {
	r.emit(event.Event{Type: event.Retry, Attempt: m.Attempt, MaxRetries: m.MaxRetries, DelayMS: m.DelayMS, ErrorStatus: m.Status, Error: m.Error})
	if !claude.IsAuthFailure(m.Error, m.Status) {
		r.tally.authFailures = 0
		return
	}
	// One retry may be a token being refreshed. The other nine take three minutes.
	if r.tally.authFailures++; r.tally.authFailures > 1 && m.Attempt > 1 {
		r.stop(claude.AuthFailure(m.Explain()))
	}
}
