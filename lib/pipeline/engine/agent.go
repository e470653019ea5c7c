package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
	"perclst/lib/spawn"
	"perclst/lib/text"
)

// runAgent returns a *rejection if the agent is a reviewer and says no.
func (r *Runner) runAgent(ctx context.Context, agent *spec.Agent, a attempt) error {
	review, template := reviewOf(agent, r.pipeline.Vars, a.dir)
	prompt, data, err := compose(template, r.valueOf, a.state.Feedback)
	if err != nil {
		return err
	}
	options := r.agentOptions(agent, a)
	options.Prompt = prompt
	options.Data = data
	review.equip(&options)

	log, err := disk.Open(a.state.Log, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer log.Close()
	prepared, err := r.peer.prepareAgent(options, a.state.SessionID)
	if err != nil {
		return err
	}
	r.update(a.instance, func(s *TaskState) { s.SessionID = prepared.sessionID })
	result := r.followAgent(ctx, a.instance, prepared, review, log)
	r.update(a.instance, func(s *TaskState) { s.addResult(result) })

	saveErr := r.saveAnswer(a.instance, result.Answer()) // a failed agent's is kept too
	if result.Err() != nil {
		return agentFailure(agent, result)
	}
	if saveErr != nil {
		return saveErr
	}
	given, err := review.verdict(result, prepared.disallowedTools)
	if err != nil {
		return err
	}
	return r.applyVerdict(a, given)
}

// agentOptions is all that the agent's run needs but its prompt.
func (r *Runner) agentOptions(agent *spec.Agent, a attempt) run.Options {
	o := run.Options{
		Name:      agent.Name,
		Procedure: agent.Procedure,
		Labels:    agent.Labels,
		Detached:  r.options.Detached,
		RunID:     r.record.ID,
		Sandboxed: a.sandbox,
		Request: spawn.Request{
			Title:             "Task " + a.key + " (" + agent.Title + ")",
			Model:             cmp.Or(agent.Model, r.options.Model),
			Effort:            cmp.Or(agent.Effort, r.options.Effort),
			AllowedTools:      agent.AllowedTools,
			DisallowedTools:   agent.DisallowedTools,
			OnPermission:      r.options.OnPermission,
			NoProjectSettings: r.options.NoProjectSettings,
			KeepProcesses:     r.options.KeepProcesses,
			Limits:            r.limitsFor(agent.Limits),
		},
	}
	if r.confines(a.place) {
		o.Grants = r.record.Sandbox.Grants
	}
	if a.dir != r.env.Dir {
		o.Cwd = a.dir
	}
	if a.state.FeedbackLog != "" {
		o.Granted = []string{claude.FileRule(false, a.state.FeedbackLog)}
	}
	return o
}

// valueOf returns what a placeholder stands for.
func (r *Runner) valueOf(placeholder spec.Piece) (string, error) {
	if placeholder.Kind == spec.Variable {
		return r.pipeline.Vars[placeholder.Name], nil
	}
	value, err := excerpt(r.folder.output(placeholder.Name), valueSize)
	if errors.Is(err, fs.ErrNotExist) {
		const format = "%s has no value, because that task was skipped as done"
		return "", fault.Errorf(fault.TaskFailed, format, placeholder.Text)
	}
	return value, err
}

// followAgent runs an agent to its end, and passes on what it does. The transcript has all of that,
// so a log that cannot be written is no failure.
func (r *Runner) followAgent(
	ctx context.Context, in instance, prepared preparedAgent, review review, log io.Writer,
) *event.Result {
	narrator := r.options.NewNarrator()
	meter := r.newMeter()
	earlier := r.journal.state(in).CostUSD
	charge := func(usd float64) {
		meter(usd)
		r.update(in, func(s *TaskState) { s.CostUSD = earlier + usd })
	}
	result := prepared.execute(ctx, func(e event.Event) {
		if e.Type == event.Cost {
			charge(e.CostUSD)
		}
		review.watch(e)
		_, _ = io.WriteString(log, narrator.Event(e))
		r.emit(in, Event{Event: e})
	})
	_, _ = io.WriteString(log, narrator.Result(result))
	if result.CostUSD > 0 { // an agent that was killed has only its last report
		charge(result.CostUSD)
	}
	return result
}

func (s *TaskState) addResult(result *event.Result) {
	s.PermissionDenials = append(s.PermissionDenials, result.PermissionDenials...)
	s.Blocked = append(s.Blocked, result.Blocked...)
	s.Warnings = withWarnings(s.Warnings, result.Warnings)
	s.Review = ""
	if result.Err() == nil { // the agent has acted on its feedback
		s.Feedback = ""
		s.FeedbackLog = ""
	}
}

// agentFailure is a failed agent's error. In a pipeline, tools are allowed in the file and not with a flag.
func agentFailure(agent *spec.Agent, result *event.Result) error {
	failure := fault.AsError(result.Err())
	if len(failure.AllowedTools) > 0 {
		rules := text.ShellWords(failure.AllowedTools)
		failure.Hint = "pass --yes, or give the task at " + agent.Where + " the allowed_tools " + rules
	}
	return failure
}

func (r *Runner) applyVerdict(a attempt, given verdict) error {
	if given.feedback != "" {
		r.update(a.instance, func(s *TaskState) { s.Review = given.feedback })
	}
	if given.approved {
		return nil
	}
	return &rejection{
		account: "A reviewer rejected the work:\n" + text.Fenced(given.excerpt),
		essence: given.feedback,
		summary: "rejected: " + text.Line(given.excerpt, 200),
		log:     a.state.Log,
		code:    fault.TaskFailed,
	}
}

func (r *Runner) saveAnswer(agent instance, answer string) error {
	path := r.folder.answer(agent)
	err := disk.Create(path, func(w io.Writer) error {
		_, err := io.WriteString(w, answer)
		return err
	})
	if err != nil {
		return err
	}
	return r.publishOutput(agent.Head().Name, path)
}

// lastAnswer is the answer of the last agent in the file that completed and is no reviewer.
func (r *Runner) lastAnswer() string {
	var path string
	for in := range withMembers(r.topLevel()...) {
		head := in.Head()
		if head.Kind == spec.KindAgent && head.Rejected == nil && r.journal.state(in).Status == event.Completed {
			path = r.folder.answer(in)
		}
	}
	if path == "" {
		return ""
	}
	answer, _ := os.ReadFile(path) // it was saved before the task counted as completed
	return string(answer)
}
