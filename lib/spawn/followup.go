package spawn

import (
	"context"
	"time"

	"github.com/google/uuid"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
)

const (
	summaryPrompt = "You have reached a limit and must stop. " +
		"Without using any tool, summarise what is done and what is left."
	continuePrompt = "The API was unavailable for a while. Continue the task from where you were."
)

// work makes attempts until one succeeds, or fails in a way that waiting will not mend.
func (j *job) work(ctx context.Context, request Request) error {
	patience := time.Duration(request.Limits.WaitOnLimit)
	var current *outage
	for {
		replyBefore := j.tally.lastReply
		err := j.try(ctx, request)
		if err == nil {
			return nil
		}
		failure := fault.AsError(err)
		if failure.Limit == "max_messages" || failure.Limit == "max_context_tokens" {
			j.summarise(ctx, request)
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return err
		}
		if !failure.Retryable || patience <= 0 {
			return err
		}
		if current == nil || j.tally.lastReply != replyBefore {
			current = &outage{giveUp: time.Now().Add(patience), backoff: time.Second}
		}
		until := current.scheduleRetry(failure.ResetsAt)
		if until.After(current.giveUp) {
			return err
		}
		j.emit(event.Event{Type: event.Wait, Until: until.UTC().Round(time.Second), Error: string(failure.Code)})
		if err := sleepUntil(ctx, until); err != nil {
			return err
		}
		request = j.followUp(request, continuePrompt)
	}
}

// outage is a stretch of failed attempts with no reply from the model between them.
type outage struct {
	giveUp  time.Time
	backoff time.Duration
}

// scheduleRetry backs off even where a reset is named: an overload names none, and our clock may be ahead of the API's.
func (o *outage) scheduleRetry(resetsAt time.Time) time.Time {
	until := time.Now().Add(o.backoff)
	o.backoff = min(2*o.backoff, 5*time.Minute)
	if resetsAt.After(until) {
		return resetsAt
	}
	return until
}

// sleepUntil goes by the wall clock, which unlike a timer runs on while a laptop sleeps.
func sleepUntil(ctx context.Context, until time.Time) error {
	until = until.Round(0)
	for time.Now().Before(until) {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

// summarise has the agent say how far it came. The limit stays what the run reports.
func (j *job) summarise(ctx context.Context, request Request) {
	request = j.followUp(request, summaryPrompt)
	request.OnPermission = "deny"
	request.JSONSchema = nil
	request.NoSkills = true
	request.AllowedTools = nil
	request.toolServer = nil
	request.noTools = true
	request.Limits = config.Limits{IdleTimeout: request.Limits.IdleTimeout, BackgroundWait: new(cli.Duration(0))}
	j.permissions.unanswered = nil
	reason := j.tally.result.TerminalReason
	err := j.try(ctx, request)
	j.tally.result.TerminalReason = reason
	if err != nil && ctx.Err() == nil {
		j.warn("no_summary", "the agent gave no summary: "+err.Error())
	}
}

// followUp returns the request that goes on with the conversation, or the same one if none has begun.
func (j *job) followUp(request Request, prompt string) Request {
	if j.tally.result.SessionID == "" {
		return request
	}
	request.SessionID = j.tally.result.SessionID
	request.Resume = true
	request.Data = ""
	request.Prompt = prompt
	request.PromptID = j.announceFollowUp()
	return request
}

// announceFollowUp returns the uuid for a prompt of our own, and tells the caller, who records it.
func (j *job) announceFollowUp() string {
	id := uuid.NewString()
	j.emit(event.Event{Type: event.FollowUp, PromptID: id})
	return id
}
