package spawn

import (
	"cmp"
	"context"
	"strings"
	"time"

	"perclst/lib/claude"
	"perclst/lib/fault"
)

// exitPatience is the longest that claude lets a hook run, and so a SessionEnd hook too.
const exitPatience = 10*time.Minute + quietEnd

// turn is what has happened since claude's last result.
type turn struct {
	open     bool
	evidence claude.Evidence
	answer   claude.Answer
}

func (r *run) endTurn(m claude.Result) {
	ended := r.turn
	r.turn = turn{}
	r.tally.count(m, r.skills.held)
	if r.work.stopped != nil && r.results > 0 {
		return // it only reports what we stopped
	}
	if m.OnlyNotesTasks() {
		r.work.promptDue = r.results == 0
		r.work.reportDue = r.results > 0
		r.review()
		return
	}
	if r.work.tidying && ended.evidence.Blocked(m) {
		r.review() // a hook refused our reminder, which is no reason to give up the tasks
		return
	}
	r.results++
	r.work.idle = false
	r.work.reminding = false
	r.work.promptDue = false
	if r.failure == nil {
		r.tally.result.TerminalReason = m.Reason
		r.failure = ended.evidence.Judge(m)
		r.stoppedByHook = m.StoppedByHook()
	}
	if r.failure == nil && !r.work.tidying {
		r.takeAnswer(ended.answer.Whole(m), m)
	}
	// After the last task was stopped, old versions take another turn to say so.
	r.work.tidying = r.work.tidying && len(r.work.tasks) == 0
	r.review()
}

func (r *run) takeAnswer(answer string, m claude.Result) {
	result := &r.tally.result
	if answer != "" || r.results == 1 {
		result.Content = answer
	}
	if m.StructuredOutput != nil {
		result.StructuredOutput = m.StructuredOutput
	}
}

// finish lets claude exit, which it will not do while a background shell runs.
func (r *run) finish() {
	if r.closing {
		return
	}
	r.closing = true
	r.work.pause()
	if r.ctx.Err() != nil {
		r.claude.Interrupt() // it must come before the end of input, which alone stops no turn
	}
	r.withdrawQuestions()
	r.work.stopped = r.work.list()
	for _, task := range r.work.stopped {
		r.claude.StopTask(task.ID)
	}
	r.tally.result.StoppedTasks = append(r.tally.result.StoppedTasks, r.work.stopped...)
	r.claude.CloseInput()
	if r.ctx.Err() != nil {
		return // attempt sees to its exit
	}
	patience := exitPatience
	if !r.work.sendsState {
		patience = quietEnd
	}
	go r.forceAfter(patience)
}

// awaitExit gives SessionEnd hooks their time, until ctx ends.
func (r *run) awaitExit(ctx context.Context) {
	select {
	case <-r.claude.Done:
	case <-ctx.Done():
	case <-time.After(exitPatience):
	}
}

// forceAfter returns when claude has exited, ending it if that takes longer than patience.
func (r *run) forceAfter(patience time.Duration) {
	if !r.claude.ExitsWithin(patience) {
		r.forced.Store(true)
		r.claude.Terminate()
	}
}

// outcome judges the run once claude has exited. It is nil only if every turn ended well and is on disk.
func (r *run) outcome() error {
	stderr := r.claude.Stderr()
	// Claude exits by its last turn, which after we stopped tasks is one that we interrupted.
	crashed := r.claude.Err != nil && !r.forced.Load() && r.work.stopped == nil
	switch {
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	case r.claude.ReadErr != nil:
		return fault.Errorf(fault.AgentFailed, "reading claude's output: %v", r.claude.ReadErr)
	case r.failure != nil:
		return r.explainFailure()
	case r.results == 0, r.turn.open, crashed, !r.closing && len(r.work.tasks) > 0:
		return claude.Crash(r.claude.Err, stderr, r.announced != "")
	}
	if !strings.HasPrefix(r.request.Prompt, "/") { // old versions give a command a uuid of their own
		r.proof.Prompted(r.request.PromptID)
	}
	if !r.proof.Holds(r.announced) {
		return notSaved(cmp.Or(stderr, "it is not in the transcript under "+claude.ConfigDir()))
	}
	if stderr != "" {
		r.warn("claude_stderr", "claude: "+stderr)
	}
	if err := r.permissions.failure(r.request); err != nil {
		return err
	}
	if r.request.JSONSchema != nil && r.tally.result.StructuredOutput == nil {
		return fault.Errorf(fault.AgentFailed, "the agent finished without the structured output that the JSON schema asks for")
	}
	return nil
}

func (r *run) explainFailure() *fault.Error {
	if r.failure.Retryable {
		r.failure.ResetsAt = r.tally.resetsAt
	}
	if r.stoppedByHook {
		r.failure.Msg = strings.TrimSuffix(r.failure.Msg+": "+r.proof.HookWords(r.announced), ": ")
	}
	return r.failure
}

func notSaved(cause string) *fault.Error {
	return fault.Errorf(fault.NotSaved, "claude could not save the turn: %s", cause).
		WithHint("the agent did its work, but a resume will not remember it; check that the disk has room")
}
