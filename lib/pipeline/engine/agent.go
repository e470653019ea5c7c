package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/spawn"
	"perclst/lib/text"
)

func (r *Run) agent(ctx context.Context, t *spec.Task, state TaskState, dir string) error {
	review := newReview(t, r.pipeline.Vars, dir)
	o, err := r.agentOptions(t, review.prompt(t), state, dir)
	if err != nil {
		return err
	}
	review.equip(&o)
	log, err := disk.Open(state.Log, os.O_WRONLY|os.O_TRUNC)
	if err != nil {
		return err
	}
	defer log.Close()
	prepared, err := r.prepare(t, state, o)
	if err != nil {
		return err
	}
	r.update(t, func(s *TaskState) { s.SessionID = prepared.Record.ID })

	view := render.NewNarrator(render.Style{}, render.Silence{})
	spentBefore := r.spend(t, 0)
	result := prepared.Execute(ctx, func(e event.Event) {
		if e.Type == event.Cost {
			r.spend(t, spentBefore+e.CostUSD)
		}
		review.watch(e)
		_, _ = log.WriteString(view.Event(e)) // the transcript is the record
		r.emit(t, Event{Event: e})
	})
	_, _ = log.WriteString(view.Result(result))
	r.spend(t, spentBefore+result.CostUSD)
	r.update(t, func(s *TaskState) {
		s.CostUSD += result.CostUSD
		s.PermissionDenials = append(s.PermissionDenials, result.PermissionDenials...)
		s.Warnings = withWarnings(s.Warnings, result.Warnings)
		s.Review = ""
		if result.Err() == nil {
			s.Feedback, s.FeedbackLog = "", ""
		}
	})
	if fault.Is(result.Err(), fault.PermissionRequired) { // run has no --allowed-tools
		if rules := result.AllowedTools; rules != nil {
			result.Hint = "pass --yes, or give the task at " + t.Where + " the allowed_tools " + text.ShellWords(rules)
		}
	}
	saveErr := r.saveAnswer(t, render.Answer(result)) // a failed agent's too
	if err := result.Err(); err != nil {
		return err
	}
	if saveErr != nil || review == nil {
		return saveErr
	}
	given, err := review.verdict(result, prepared.Request.DisallowedTools)
	if err != nil {
		return err
	}
	r.update(t, func(s *TaskState) { s.Review = given.feedback })
	if given.approved {
		return nil
	}
	return &rejection{
		account: "A reviewer rejected the work:\n" + text.Fenced(given.excerpt), essence: given.feedback,
		summary: "rejected: " + text.Line(given.excerpt, 200), log: state.Log,
	}
}

func (r *Run) agentOptions(t *spec.Task, template string, state TaskState, dir string) (o run.Options, failure error) {
	o = run.Options{Name: t.Name, Procedure: t.Procedure, Labels: t.Labels, Request: spawn.Request{
		Model: cmp.Or(t.Model, r.options.Model), Effort: cmp.Or(t.Effort, r.options.Effort), OnPermission: r.options.OnPermission,
		AllowedTools: t.AllowedTools, DisallowedTools: t.DisallowedTools, Title: "T" + t.String()[1:],
		NoProjectSettings: r.options.NoProjectSettings, KeepProcesses: r.options.KeepProcesses,
	}}
	o.Limits, o.Detached, o.RunID = r.limitsOf(t), r.options.Detached, r.Record.ID
	if dir != r.env.Dir {
		o.Cwd = dir
	}
	if state.FeedbackLog != "" {
		o.Granted = append(o.Granted, claude.FileRule(false, state.FeedbackLog))
	}
	o.Prompt, o.Data = compose(template, func(p spec.Piece) string {
		if p.Kind == spec.Variable {
			return r.pipeline.Vars[p.Name]
		}
		value, err := excerpt(r.outputPath(p.Name), valueSize)
		if errors.Is(err, fs.ErrNotExist) {
			err = fault.Errorf(fault.TaskFailed, "%s has no value, because that task was skipped as done", p.Text)
		}
		failure = cmp.Or(failure, err)
		return value
	}, state.Feedback)
	return o, failure
}

// prepare continues the session of the task's name in this project, or the one that it had earlier in this run.
func (r *Run) prepare(t *spec.Task, state TaskState, o run.Options) (*run.Job, error) {
	var record *session.Record
	var err error
	if t.Name != "" {
		record, err = r.env.Store.Named(t.Name, r.env.Config.Checkout)
	} else if record, err = r.env.Store.Get(state.SessionID); fault.Is(err, fault.SessionNotFound) {
		err = nil
	}
	switch {
	case err != nil:
		return nil, err
	case record == nil:
		return run.Start(r.env, o)
	}
	return run.Resume(r.env, record, o)
}

func (r *Run) answerPath(t *spec.Task) string {
	return filepath.Join(runsDir(r.env.Store), r.Record.ID, t.ID+".answer")
}

func (r *Run) saveAnswer(t *spec.Task, answer string) error {
	err := disk.Create(r.answerPath(t), func(w io.Writer) error {
		_, err := io.Copy(w, strings.NewReader(answer))
		return err
	})
	if err != nil || t.Name == "" {
		return err
	}
	return disk.Link(r.answerPath(t), r.outputPath(t.Name))
}

func (r *Run) lastAnswer() string {
	var answer []byte
	for t := range spec.All(r.pipeline.Tasks...) {
		if t.Type == spec.Agent && t.Rejected == nil && r.state(t).Status == event.Completed {
			answer, _ = os.ReadFile(r.answerPath(t)) // it was saved before the task counted as completed
		}
	}
	return string(answer)
}
