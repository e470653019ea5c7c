package main

import (
	"context"
	"slices"

	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/parked"
	"perclst/lib/pipeline/engine"
	"perclst/lib/proc"
	"perclst/lib/render"
	"perclst/lib/text"
	"perclst/lib/tty"
)

type approveCommand struct {
	List    bool   `long:"list" description:"list the questions that are waiting"`
	Allow   string `long:"allow" value-name:"ID" description:"allow exactly this question"`
	Deny    string `long:"deny" value-name:"ID" description:"deny exactly this question"`
	Message string `short:"m" long:"message" value-name:"TEXT" description:"why it is denied, or the answer to a menu"`
	output
}

type questionView struct {
	parked.Question
	SessionID string         `json:"session_id,omitempty"`
	Name      *string        `json:"name"`
	Behavior  event.Behavior `json:"behavior,omitempty"`
}

func (c *approveCommand) run(a *app, args []string) error {
	if c.Allow != "" && c.Deny != "" || c.List && c.Allow+c.Deny != "" {
		return a.line.Usagef("give only one of --list, --allow and --deny")
	}
	if !c.List && proc.InsideRun() {
		return fault.Errorf(fault.PermissionRequired, "a question cannot be answered from inside a perclst run").
			WithHint("answer it from your own terminal")
	}
	desk := parked.Desk{Home: a.Store.Home}
	questions, err := waitingQuestions(a, desk, args)
	switch {
	case err != nil:
		return err
	case c.Allow+c.Deny != "":
		return c.answerOne(a, desk, questions)
	case len(questions) == 0 && a.Log.Plain:
		a.Log.Notice("no_questions", "No question is waiting.")
	}
	if c.List {
		return table(a, questions, []string{"ID", "FROM", "AGE", "CALL"}, func(q questionView) []string {
			return []string{q.ID, q.Title, render.Age(q.Since), claude.ToolLabel(q.ToolName, q.Input)}
		})
	}
	return askEach(a, desk, questions)
}

// askEach puts the questions on this terminal, one after the other.
func askEach(a *app, desk parked.Desk, questions []questionView) error {
	ctx, stop := cli.Interruptible()
	defer stop(nil)
	var answered []questionView
	for _, q := range questions {
		decision, err := desk.Relay(ctx, q.Question, func(ctx context.Context) (event.Decision, error) {
			return tty.Ask(ctx, q.Question.Question, a.Log)
		})
		if fault.Is(err, fault.NotFound) {
			a.Log.Notice("withdrawn", "That question was answered elsewhere, or withdrawn.")
			continue
		}
		if err != nil {
			return err
		}
		q.Behavior = decision.Behavior
		answered = append(answered, q)
	}
	if a.json {
		return a.print(jsonline.List(answered))
	}
	return nil
}

// waitingQuestions returns all of them, or those of the session or pipeline run in args.
func waitingQuestions(a *app, desk parked.Desk, args []string) (views []questionView, err error) {
	targets, err := a.finder().FindAll(args)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, target := range targets {
		ids = append(ids, target.ID)
		if r, err := engine.Find(a.Store, target.ID, a.Log); err == nil {
			for _, task := range r.Tasks {
				ids = append(ids, task.SessionID)
			}
		}
	}
	sessions, err := a.Store.ByAnyID()
	if err != nil {
		return nil, err
	}
	for _, q := range desk.List() {
		view := questionView{Question: q}
		if r := sessions[q.ClaudeSessionID]; r != nil {
			view.SessionID = r.ID
			view.Name = text.OrNull(r.Name)
		}
		if ids == nil || view.SessionID != "" && slices.Contains(ids, view.SessionID) {
			views = append(views, view)
		}
	}
	return views, nil
}

func (c *approveCommand) answerOne(a *app, desk parked.Desk, questions []questionView) error {
	i := slices.IndexFunc(questions, func(q questionView) bool { return q.ID == c.Allow+c.Deny })
	if i < 0 {
		return parked.Gone(c.Allow + c.Deny)
	}
	q := questions[i]
	decision := event.Decision{Behavior: event.Deny, Message: c.Message}
	if c.Allow != "" {
		decision = event.Decision{Behavior: event.Allow, Answers: map[string]string{}}
	}
	if c.Allow != "" && q.ToolName == claude.AskUserQuestion {
		if c.Message == "" {
			return a.line.Usagef("this question needs an answer: give it with --message")
		}
		for _, menu := range claude.ReadMenus(q.Input) {
			decision.Answers[menu.Question] = c.Message
		}
	}
	if err := desk.Answer(q.Question, decision); err != nil {
		return err
	}
	q.Behavior = decision.Behavior
	return a.report(q, "%s: %s", q.Behavior, claude.ToolLabel(q.ToolName, q.Input))
}
