package spawn

import (
	"context"
	"sync/atomic"
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/proc"
)

// quietEnd is how long claude may stay silent after its last result before it counts as done.
const quietEnd = 3 * time.Second

// run is one claude process. Only the loop's goroutine touches it, but for the atomic field.
type run struct {
	*job
	request *Request
	claude  *claude.Process
	ctx     context.Context
	stop    context.CancelCauseFunc // ends the run early, with the reason

	skills     skills
	costBefore *float64
	idle       *time.Timer

	announced    string // the session
	inTurn       bool
	tasks        map[string]claude.TaskStarted
	quiet        *time.Timer
	closing      bool
	stoppedTasks bool        // claude may report one as ended and exit before its children have
	forced       atomic.Bool // we signalled claude, so its exit status says nothing
}

// attempt runs one claude process to its end.
func (j *job) attempt(ctx context.Context, request *Request) error {
	r := &run{job: j, request: request, tasks: map[string]claude.TaskStarted{}, quiet: stoppedTimer(), idle: stoppedTimer()}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	j.tally.beginProcess()
	options := request.ClaudeOptions()
	if budget := float64(request.Limits.MaxCost); budget > 0 {
		if options.MaxCostUSD = budget - j.tally.earlier.CostUSD; options.MaxCostUSD <= 0 {
			return config.Reached("max_cost", budget)
		}
	}
	hooks, err := r.skillHooks()
	if err != nil {
		return err
	}
	if r.claude, err = claude.Start(options); err != nil {
		return err
	}
	changed := r.request.Resume && r.request.SystemPrompt != "" && !r.request.SameSystemPrompt
	r.claude.Initialize(r.request.SystemPrompt, changed, hooks)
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
		r.forceAfter(proc.Grace)
	})()

	r.loop()
	r.withdrawQuestions()
	r.forceAfter(quietEnd)
	err = r.outcome()
	if r.ctx.Err() != nil || r.forced.Load() || r.inTurn || r.stoppedTasks || len(r.tasks) > 0 {
		r.claude.Mark.Kill()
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
		case <-r.quiet.C:
			if !r.inTurn && !r.subagentsRunning() {
				r.finish()
			}
		case <-stopping:
			stopping = nil
			r.finish()
		}
	}
}

func (r *run) handle(message claude.Message) {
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
	case claude.TaskStarted:
		r.tasks[m.ID] = m
	case claude.TaskEnded:
		delete(r.tasks, m.ID)
		r.quiet.Reset(quietEnd)
	case claude.Result:
		r.inTurn = false
		r.quiet.Reset(quietEnd)
		if !r.closing || r.ctx.Err() != nil {
			r.tally.last = &m
		}
		r.tally.count(m, r.skills.held)
	case claude.Idle:
		r.finish()
	}
}

func (r *run) begin(m claude.Init) {
	if r.closing {
		r.claude.Interrupt() // old versions start a turn to report the shell that we stopped
		return
	}
	r.inTurn = true
	result := &r.tally.result
	if r.announced == m.SessionID {
		return
	}
	r.announced = m.SessionID
	result.SessionID, result.Model = m.SessionID, m.Model
	r.emit(Event{Type: "init", SessionID: m.SessionID, Model: m.Model, PermissionMode: m.PermissionMode, ClaudeVersion: m.Version})
	r.forgetLostSkills(m)
}

func (r *run) reply(m claude.Reply) {
	r.tally.reply(m)
	if m.Error != "" {
		return // the result repeats it as the error
	}
	for _, block := range m.Blocks {
		if block.Type == "tool_use" {
			r.tally.open(block, m)
		} else if block.Text == "" {
			continue
		}
		r.emit(Event{Type: block.Type, Text: block.Text, ToolUseID: block.ID, ToolName: block.Name, Input: block.Input, Parent: m.Parent})
	}
}

func (r *run) toolResults(m claude.ToolResults) {
	for _, result := range m.Results {
		held := r.skills.held[result.ID]
		r.emit(Event{
			Type: "tool_result", ToolUseID: result.ID, ToolName: r.tally.close(result.ID).tool,
			Content: result.Content, IsError: result.IsError && !held, Held: held, Parent: m.Parent,
		})
		delete(r.skills.parts, result.ID)
	}
	r.askCost()
	if m.Results != nil {
		r.checkSize(m.Parent)
	}
}

func (r *run) retry(m claude.Retry) {
	r.emit(Event{Type: "retry", Attempt: m.Attempt, MaxRetries: m.MaxRetries, DelayMS: m.DelayMS, ErrorStatus: m.Status, Error: m.Error})
	if !claude.IsAuthFailure(m.Error, m.Status) {
		r.tally.authFailures = 0
		return
	}
	// One retry may be a token being refreshed. The other nine take three minutes.
	if r.tally.authFailures++; r.tally.authFailures > 1 && m.Attempt > 1 {
		r.stop(claude.AuthFailure(m.Explain()))
	}
}
