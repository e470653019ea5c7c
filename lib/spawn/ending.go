package spawn

import (
	"cmp"
	"context"
	"strings"
	"time"

	"perclst/lib/claude"
	"perclst/lib/cli"
)

func (r *run) subagentsRunning() bool {
	for _, task := range r.tasks {
		if !task.Shell {
			return true
		}
	}
	return false
}

// finish lets claude exit, which it will not do while a background shell runs.
func (r *run) finish() {
	if r.closing {
		return
	}
	if r.closing = true; r.ctx.Err() != nil {
		r.claude.Interrupt() // it must come before the end of input, which alone stops no turn
	}
	r.withdrawQuestions()
	for id := range r.tasks {
		r.claude.StopTask(id)
		r.stoppedTasks = true
	}
	r.claude.CloseInput()
	go r.forceAfter(quietEnd)
}

// forceAfter returns when claude has exited, ending it if that takes longer than patience.
func (r *run) forceAfter(patience time.Duration) {
	if !r.claude.ExitsWithin(patience) {
		r.forced.Store(true)
		r.claude.Terminate()
	}
}

// outcome judges the run once claude has exited. Neither the exit status nor a result's subtype tells it alone.
func (r *run) outcome() error {
	last, stderr := r.tally.last, r.claude.Stderr()
	unfinished := last == nil || r.inTurn || !r.closing && (r.claude.Err != nil || r.subagentsRunning())
	switch {
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case r.claude.ReadErr != nil:
		return cli.Errorf(cli.AgentFailed, "reading claude's output: %v", r.claude.ReadErr)
	case last != nil && last.Failed && !r.inTurn:
		return r.tally.failure()
	case unfinished:
		return claude.Crash(r.claude.Err, stderr, r.announced != "")
	case last.Unasked && r.tally.lastReply == "" && !strings.HasPrefix(r.request.Prompt, "/"): // claude calls this a success
		return cli.Errorf(cli.AgentFailed, "the prompt never reached the model: %s", cmp.Or(last.Text, "a hook blocked it"))
	}
	if stderr != "" {
		r.log.Warn("claude_stderr", "claude: %s", stderr)
	}
	r.tally.result.Content = last.Text
	if err := r.permissions.failure(r.request); err != nil {
		return err
	}
	if r.request.JSONSchema != nil && r.tally.result.StructuredOutput == nil {
		return cli.Errorf(cli.AgentFailed, "the agent finished without the structured output that the JSON schema asks for")
	}
	return nil
}
