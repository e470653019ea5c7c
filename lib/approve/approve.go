// Package approve finds the questions that runs are waiting on, and has a person answer them.
package approve

import (
	"context"
	"slices"
	"time"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/parked"
	"perclst/lib/pipeline/engine"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/tty"
)

// lookTime is how long Follow waits before it looks for questions again.
const lookTime = 200 * time.Millisecond

// noticeTime lets a person see that a question is gone, so that an answer meant for it does not go to the next.
const noticeTime = time.Second

// Question is a waiting question, with the session that asks and, once it is answered, how.
type Question struct {
	parked.Question
	SessionID string         `json:"session_id,omitempty"`
	Name      *string        `json:"name"`
	Behavior  event.Behavior `json:"behavior,omitempty"`
}

// Permitted fails inside a run, where an agent would be answering for the user.
func Permitted() error {
	if proc.InsideRun() {
		return fault.Errorf(fault.PermissionRequired, "a question cannot be answered from inside a perclst run").
			WithHint("answer it from your own terminal")
	}
	return nil
}

// Waiting returns the questions of these sessions and pipeline runs, or of all if none is given, oldest first.
func Waiting(env run.Env, targets ...run.Target) ([]Question, error) {
	waiting := parked.Desk{Home: env.Store.Home}.List()
	if len(waiting) == 0 {
		return nil, nil
	}
	askers, err := askersOf(env.Store, waiting)
	if err != nil {
		return nil, err
	}
	wanted := sessionsOf(env, targets)
	var questions []Question
	for _, q := range waiting {
		question := Question{Question: q}
		if asker := askers[q.ClaudeSessionID]; asker != nil {
			question.SessionID = asker.ID
			question.Name = text.OrNull(asker.Name)
		}
		if len(targets) == 0 || question.SessionID != "" && slices.Contains(wanted, question.SessionID) {
			questions = append(questions, question)
		}
	}
	return questions, nil
}

// askersOf returns the sessions that ask, by claude's id. It reads the whole store only if an inbox names none.
func askersOf(store *session.Store, questions []parked.Question) (map[string]*session.Record, error) {
	askers := map[string]*session.Record{}
	for _, q := range questions {
		record, err := store.Get(q.InboxID)
		if err != nil {
			return store.ByAnyID()
		}
		askers[q.ClaudeSessionID] = record
	}
	return askers, nil
}

// sessionsOf returns the ids of the targets, and of the agents of those that are pipeline runs.
func sessionsOf(env run.Env, targets []run.Target) []string {
	var ids []string
	for _, target := range targets {
		ids = append(ids, target.ID)
		if record, err := engine.Find(env.Store, target.ID, env.Log); err == nil {
			for _, task := range record.Tasks {
				ids = append(ids, task.SessionID)
			}
		}
	}
	return ids
}

// Ask puts a question on this terminal, and gives the run the answer.
// It fails with fault.NotFound if the question is answered elsewhere or withdrawn first.
func Ask(ctx context.Context, env run.Env, q Question) (Question, error) {
	if err := Permitted(); err != nil {
		return q, err
	}
	desk := parked.Desk{Home: env.Store.Home}
	decision, err := desk.Relay(ctx, q.Question, func(ctx context.Context) (event.Decision, error) {
		return tty.Ask(ctx, q.Question.Question, env.Log)
	})
	q.Behavior = decision.Behavior
	return q, err
}

// AskEach asks the questions one after the other, and gives answered each that this terminal decided.
func AskEach(ctx context.Context, env run.Env, questions []Question, answered func(Question) error) error {
	for _, q := range questions {
		q, err := Ask(ctx, env, q)
		if fault.Is(err, fault.NotFound) {
			env.Log.Notice("withdrawn", "That question was answered elsewhere, or withdrawn.")
			time.Sleep(noticeTime)
			continue
		}
		if err != nil {
			return err
		}
		if err := answered(q); err != nil {
			return err
		}
	}
	return nil
}

// Follow asks the targets' questions as they come, until ctx ends or none of the targets is running.
// Without targets it asks everyone's, and only ctx ends it.
func Follow(ctx context.Context, env run.Env, targets []run.Target, answered func(Question) error) error {
	for len(targets) == 0 || slices.ContainsFunc(targets, run.Target.Running) {
		questions, err := Waiting(env, targets...)
		if err != nil {
			return err
		}
		// One at a time, since the others may be gone when it is answered.
		if err := AskEach(ctx, env, questions[:min(1, len(questions))], answered); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lookTime):
		}
	}
	return nil
}
