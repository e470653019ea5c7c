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

// currentTurn is what has happened since claude's last result.
type currentTurn struct {
	open        bool
	interrupted bool // for a message
	evidence    claude.Evidence
	answer      claude.Answer
}

func (a *attempt) endTurn(m claude.Result) {
	ended := a.turn
	a.turn = currentTurn{}
	a.tally.count(m, a.skills.held)
	if a.work.stopped != nil && a.results > 0 {
		return // it only reports what we stopped
	}
	if m.OnlyNotesTasks() {
		a.work.promptDue = a.results == 0
		a.work.reportDue = a.results > 0
		a.review()
		return
	}
	if a.work.tidying && ended.evidence.Blocked(m) {
		a.review() // a hook refused our reminder, which is no reason to give up the tasks
		return
	}
	a.results++
	a.work.idle = false
	a.work.reminding = false
	a.work.promptDue = false
	a.cut = nil
	if m.CutShort() && a.mail.explainsCut() {
		a.findInTranscript()
		a.cut = ended.evidence.Judge(m)
		a.review()
		return
	}
	if a.failure == nil {
		a.tally.result.TerminalReason = m.Reason
		a.failure = ended.evidence.Judge(m)
		a.stoppedByHook = m.StoppedByHook()
	}
	if a.failure == nil && !a.work.tidying {
		a.takeAnswer(ended.answer.Whole(m), m)
	}
	// After the last task was stopped, old versions take another turn to say so.
	a.work.tidying = a.work.tidying && len(a.work.tasks) == 0
	a.review()
}

func (a *attempt) takeAnswer(answer string, m claude.Result) {
	result := &a.tally.result
	if answer != "" || a.results == 1 {
		result.Content = answer
	}
	if m.StructuredOutput != nil {
		result.StructuredOutput = m.StructuredOutput
	}
}

// finish lets claude exit, which it will not do while a background shell runs.
func (a *attempt) finish() {
	if a.closing {
		return
	}
	a.closing = true
	if !a.mayRetry() {
		a.mail.close()
	}
	a.work.pause()
	if a.ctx.Err() != nil {
		a.claude.Interrupt() // it must come before the end of input, which alone stops no turn
	}
	a.withdrawQuestions()
	a.work.stopped = a.work.list()
	for _, task := range a.work.stopped {
		a.claude.StopTask(task.ID)
	}
	a.tally.result.StoppedTasks = append(a.tally.result.StoppedTasks, a.work.stopped...)
	a.claude.CloseInput()
	if a.ctx.Err() != nil {
		return // cutShort sees to its exit
	}
	patience := exitPatience
	if !a.work.sendsState {
		patience = quietEnd
	}
	go a.forceAfter(patience)
}

// mayRetry reports whether the attempt has failed in a way that the job waits out.
func (a *attempt) mayRetry() bool {
	return a.ctx.Err() == nil && a.failure != nil && a.failure.Retryable && a.request.Limits.WaitOnLimit > 0
}

// awaitExit gives SessionEnd hooks their time, until ctx ends.
func (a *attempt) awaitExit(ctx context.Context) {
	select {
	case <-a.claude.Exited():
	case <-ctx.Done():
	case <-time.After(exitPatience):
	}
}

// forceAfter returns when claude has exited, ending it if that takes longer than patience.
func (a *attempt) forceAfter(patience time.Duration) {
	if !a.claude.ExitsWithin(patience) {
		a.forced.Store(true)
		a.claude.Terminate()
	}
}

// outcome judges the run once claude has exited. It is nil only if every turn ended well and is on disk.
func (a *attempt) outcome() error {
	stderr := a.claude.Stderr()
	// Claude exits by its last turn, which after we stopped tasks is one that we interrupted.
	crashed := a.claude.ExitError() != nil && !a.forced.Load() && a.work.stopped == nil
	switch {
	case a.ctx.Err() != nil:
		return context.Cause(a.ctx)
	case a.claude.ReadErr != nil:
		return fault.Errorf(fault.AgentFailed, "reading claude's output: %v", a.claude.ReadErr)
	case a.failure != nil:
		return a.explainFailure()
	case a.results == 0, a.turn.open, crashed, !a.closing && len(a.work.tasks) > 0:
		return claude.Crash(a.claude.ExitError(), stderr, a.announced != "")
	case a.cut != nil:
		return a.cut
	}
	if !strings.HasPrefix(a.request.Prompt, "/") { // old versions give a command a uuid of their own
		a.proof.Prompted(a.request.PromptID)
	}
	if !a.proof.Holds(a.announced) {
		return notSaved(cmp.Or(stderr, "it is not in the transcript under "+claude.ConfigDir()))
	}
	if news := claude.WithoutSandboxNotice(stderr); news != "" {
		a.warn("claude_stderr", "claude: "+news)
	}
	if err := a.permissions.failure(a.request.AllowedTools); err != nil {
		return err
	}
	if a.request.JSONSchema != nil && a.tally.result.StructuredOutput == nil {
		return fault.Errorf(fault.AgentFailed,
			"the agent finished without the structured output that the JSON schema asks for")
	}
	return nil
}

func (a *attempt) explainFailure() *fault.Error {
	if a.failure.Retryable {
		a.failure.ResetsAt = a.tally.resetsAt
	}
	if a.stoppedByHook {
		a.failure.Msg = strings.TrimSuffix(a.failure.Msg+": "+a.proof.HookWords(a.announced), ": ")
	}
	return a.failure
}

func notSaved(cause string) *fault.Error {
	return fault.Errorf(fault.NotSaved, "claude could not save the turn: %s", cause).
		WithHint("the agent did its work, but a resume will not remember it; check that the disk has room")
}
