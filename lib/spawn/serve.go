package spawn

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
)

// job is one request. It may take several attempts: one more after each wait, and one for a summary.
type job struct {
	surroundings
	input  *input
	log    *fault.Log
	owner  *proc.Owner
	cancel context.CancelCauseFunc

	outMu sync.Mutex // controls and questions have goroutines of their own
	out   io.Writer

	mail        *mailbox
	tally       tally
	permissions permissions
	boundary    claude.Boundary // it has no policy without a sandbox
}

// surroundings is what a job has from the process that it runs in.
type surroundings struct {
	startClaude   func(claude.Options) (*claude.Process, error)
	interruptible func() (context.Context, context.CancelCauseFunc)
	announces     bool   // the caller wants to hear that controls are read
	inboxID       string // "" if the caller has no inbox
}

// Serve reads a request and then controls from in, and writes events to out, the result last.
func Serve(in io.Reader, out io.Writer, log *fault.Log) error {
	process := surroundings{startClaude: claude.Start, interruptible: cli.Interruptible}
	process.announces = takeVariable(event.ControlVariable) != ""
	process.inboxID = takeVariable(event.InboxVariable)
	return process.serve(in, out, log)
}

// takeVariable removes a variable from the environment, so that the agent's own runs do not inherit it.
func takeVariable(name string) string {
	value := os.Getenv(name)
	_ = os.Unsetenv(name) // it cannot fail on Linux or macOS
	return value
}

func (s surroundings) serve(in io.Reader, out io.Writer, log *fault.Log) error {
	started := time.Now()
	j := &job{surroundings: s, input: newInput(in), mail: newMailbox(), out: out, log: log}
	var request Request
	err := j.run(&request)
	err = j.closeMail(err)
	result := &j.tally.result
	result.SessionID = cmp.Or(result.SessionID, request.SessionID)
	result.DurationMS = time.Since(started).Milliseconds()
	result.End(err)
	if writeErr := j.writeLast(result); writeErr != nil {
		return writeErr
	}
	return err
}

// run reads the request, and carries it out.
func (j *job) run(request *Request) error {
	if err := j.input.readRequest(request); err != nil {
		return err
	}
	if err := request.Check(); err != nil {
		return err
	}
	ctx, cancel := j.interruptible()
	j.cancel = cancel
	ctx, stopClock := request.Limits.Deadline(ctx)
	defer stopClock()
	if !j.input.hasBegun() {
		if j.announces {
			j.emit(event.Event{Type: event.Listening})
		}
		go j.obeyControls()
	}
	j.owner = proc.NewOwner(request.KeepProcesses)
	defer j.owner.End()
	return j.workConfined(ctx, *request)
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

// emit ends the job if nobody hears it.
func (j *job) emit(e event.Event) {
	j.outMu.Lock()
	defer j.outMu.Unlock()
	err := jsonline.Write(j.out, e)
	if errors.Is(err, syscall.EPIPE) {
		err = fault.Signalled(syscall.SIGPIPE)
	}
	if err != nil {
		j.cancel(err)
	}
}

// writeLast also drops the reply to any control that comes later.
func (j *job) writeLast(result *event.Result) error {
	j.outMu.Lock()
	defer j.outMu.Unlock()
	out := j.out
	j.out = io.Discard
	return jsonline.Write(out, result)
}
