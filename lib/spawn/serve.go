package spawn

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"
	"time"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
)

const (
	summaryPrompt  = "You have reached a limit and must stop. Without using any tool, summarise what is done and what is left."
	continuePrompt = "The API was unavailable for a while. Continue the task from where you were."
)

// job is one request. It may take several claude processes: one more after each wait, and one for a summary.
type job struct {
	out    io.Writer
	log    *fault.Log
	owner  *proc.Owner
	cancel context.CancelCauseFunc
	// ready waits until the input has ended, which is when the prompt may go.
	ready func() error

	firstPromptID string
	followUps     int
	backoff       time.Duration
	tally         tally
	permissions   permissions
}

// Serve reads a request from in and writes its events to out, the result last.
func Serve(in io.Reader, out io.Writer, log *fault.Log) error {
	started := time.Now()
	j := &job{out: out, log: log}
	var request Request
	err := j.read(in, &request)
	if err == nil {
		err = request.Check()
	}
	if err == nil {
		var ctx context.Context
		ctx, j.cancel = cli.Interruptible()
		ctx, stopClock := request.Limits.Deadline(ctx)
		defer stopClock()
		j.owner = proc.NewOwner(request.KeepProcesses)
		err = j.work(ctx, request)
		j.owner.End()
	}
	result := &j.tally.result
	result.SessionID = cmp.Or(result.SessionID, request.SessionID)
	result.DurationMS = time.Since(started).Milliseconds()
	result.End(err)
	return cmp.Or(jsonline.Write(out, result), err)
}

// read returns as soon as it has a request on one line. The caller can then get
// ready while claude starts, and close the input to let the prompt go.
func (j *job) read(in io.Reader, request *Request) error {
	input := bufio.NewReader(io.LimitReader(in, cli.MaxRequest+1))
	line, _ := input.ReadBytes('\n') // an error comes again below
	if !json.Valid(line) {
		j.ready = func() error { return nil }
		return cli.ReadRequest(io.MultiReader(bytes.NewReader(line), input), request)
	}
	j.ready = sync.OnceValue(func() error {
		if rest, _ := io.ReadAll(input); len(bytes.TrimSpace(rest)) > 0 {
			return fault.Errorf(fault.InvalidInput, "request: more follows it; one process takes one request")
		}
		return nil
	})
	return cli.ReadRequest(bytes.NewReader(line), request)
}

func (j *job) work(ctx context.Context, request Request) error {
	limits := request.Limits
	j.firstPromptID = request.PromptID
	var giveUp time.Time
	for {
		progress := j.tally.lastReply
		err := j.attempt(ctx, &request)
		if err == nil {
			return nil
		}
		failure := fault.AsError(err)
		if j.tally.result.SessionID != "" {
			request.SessionID, request.Resume, request.Data, request.PromptID = j.tally.result.SessionID, true, "", j.nextPromptID()
		}
		if failure.Limit == "max_messages" || failure.Limit == "max_context_tokens" {
			j.summarise(ctx, request)
			return cmp.Or(context.Cause(ctx), err)
		}
		if !failure.Retryable || limits.WaitOnLimit <= 0 {
			return err
		}
		if giveUp.IsZero() || progress != j.tally.lastReply {
			giveUp, j.backoff = time.Now().Add(time.Duration(limits.WaitOnLimit)), time.Second
		}
		// An overload names no time, and a clock may be behind the API's.
		until := time.Now().Add(j.backoff)
		if j.backoff = min(2*j.backoff, 5*time.Minute); failure.ResetsAt.After(until) {
			until = failure.ResetsAt
		}
		if until.After(giveUp) {
			return err
		}
		j.emit(event.Event{Type: event.Wait, Until: until.UTC().Round(time.Second), Error: string(failure.Code)})
		if err := sleepUntil(ctx, until); err != nil {
			return err
		}
		if request.Resume {
			request.Prompt = continuePrompt
		}
	}
}

// sleepUntil goes by the wall clock, which unlike a timer runs on while a laptop sleeps.
func sleepUntil(ctx context.Context, until time.Time) error {
	for until = until.Round(0); time.Now().Before(until); {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(min(time.Until(until), time.Minute)):
		}
	}
	return nil
}

func (j *job) summarise(ctx context.Context, request Request) {
	request.Prompt, request.OnPermission, request.JSONSchema, request.NoSkills = summaryPrompt, "deny", nil, true
	request.AllowedTools, request.toolServer, request.noTools = nil, nil, true
	request.Limits = config.Limits{IdleTimeout: request.Limits.IdleTimeout, BackgroundWait: new(cli.Duration(0))}
	j.permissions.unanswered = nil // the limit is what the run reports
	defer func(reason string) { j.tally.result.TerminalReason = reason }(j.tally.result.TerminalReason)
	if err := j.attempt(ctx, &request); err != nil && ctx.Err() == nil {
		j.warn("no_summary", "the agent gave no summary: "+err.Error())
	}
}

func (j *job) nextPromptID() string {
	j.followUps++
	return FollowUpID(j.firstPromptID, j.followUps)
}

// warn tells the user at once, and again in the result.
func (j *job) warn(code, text string) {
	warning := fault.Message{Status: "warning", Warning: text, Code: code}
	warnings := &j.tally.result.Warnings
	if slices.ContainsFunc(*warnings, func(known fault.Message) bool { return known.Warning == text }) {
		return
	}
	*warnings = append(*warnings, warning)
	j.log.Send(warning)
}

// FollowUpID returns the uuid of the nth prompt that perclst-spawn adds to the
// one with this uuid. FollowUpID(id, 0) is the same for all of them.
func FollowUpID(id string, n int) string {
	if len(id) != 36 {
		return ""
	}
	return fmt.Sprintf("%s%04x", id[:32], n&0xffff)
}

func (j *job) emit(e event.Event) {
	if err := jsonline.Write(j.out, e); errors.Is(err, syscall.EPIPE) {
		j.cancel(fault.Signalled(syscall.SIGPIPE))
	} else if err != nil {
		j.cancel(err)
	}
}
