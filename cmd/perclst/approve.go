package main

import (
	"slices"

	"perclst/lib/approve"
	"perclst/lib/claude"
	"perclst/lib/cli"
	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/parked"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/tty"
)

type approveCommand struct {
	List    bool   `long:"list" description:"list the questions that are waiting"`
	Follow  bool   `long:"follow" description:"keep asking as questions come"`
	Allow   string `long:"allow" value-name:"ID" description:"allow exactly this question"`
	Edits   bool   `long:"edits" description:"with --allow, also allow all edits in the workspace for that session"`
	Deny    string `long:"deny" value-name:"ID" description:"deny exactly this question"`
	Message string `short:"m" long:"message" value-name:"TEXT" description:"why it is denied, or the answer to a menu"`
	output
}

func (c *approveCommand) run(a *app, args []string) error {
	modes := slices.DeleteFunc([]bool{c.List, c.Follow, c.Allow != "", c.Deny != ""}, func(on bool) bool { return !on })
	if len(modes) > 1 {
		return a.line.Usagef("give only one of --list, --follow, --allow and --deny")
	}
	if c.Edits && c.Allow == "" {
		return a.line.Usagef("--edits goes with --allow")
	}
	if err := approve.Permitted(); err != nil && !c.List {
		return err
	}
	targets, err := a.finder().FindAll(args)
	if err != nil {
		return err
	}
	if c.Follow {
		return followQuestions(a, targets)
	}
	questions, err := approve.Waiting(a.Env, targets...)
	switch {
	case err != nil:
		return err
	case c.Allow+c.Deny != "":
		return c.answerOne(a, questions)
	case len(questions) == 0 && a.Log.Plain:
		a.Log.Notice("no_questions", "No question is waiting.")
	}
	if c.List {
		return table(a, questions, []string{"ID", "FROM", "AGE", "CALL"}, func(q approve.Question) []string {
			return []string{q.ID, q.Title, render.Age(q.Since), claude.ToolLabel(q.ToolName, q.Input)}
		})
	}
	return askEach(a, questions)
}

func askEach(a *app, questions []approve.Question) error {
	ctx, stop := cli.Interruptible()
	defer stop(nil)
	var answered []approve.Question
	err := approve.AskEach(ctx, a.Env, questions, func(q approve.Question) error {
		answered = append(answered, q)
		return nil
	})
	if err != nil || !a.json {
		return err
	}
	return a.print(jsonline.List(answered))
}

func followQuestions(a *app, targets []run.Target) error {
	if err := tty.Check(); err != nil {
		return err
	}
	ctx, stop := cli.Interruptible()
	defer stop(nil)
	if a.Log.Plain {
		a.Log.Notice("following", "Waiting for questions. Ctrl-C leaves the runs going.")
	}
	return approve.Follow(ctx, a.Env, targets, func(q approve.Question) error {
		return a.report(q, "%s: %s", q.Behavior, claude.ToolLabel(q.ToolName, q.Input))
	})
}

func (c *approveCommand) answerOne(a *app, questions []approve.Question) error {
	i := slices.IndexFunc(questions, func(q approve.Question) bool { return q.ID == c.Allow+c.Deny })
	if i < 0 {
		return parked.Gone(c.Allow + c.Deny)
	}
	q := questions[i]
	if c.Edits && q.Workspace == "" {
		return a.line.Usagef("--edits does not apply: this is no ordinary edit inside the workspace")
	}
	decision := event.Decision{Behavior: event.Deny, Message: c.Message}
	if c.Allow != "" {
		decision = event.Decision{Behavior: event.Allow, Edits: c.Edits, Answers: map[string]string{}}
	}
	if c.Allow != "" && q.ToolName == claude.AskUserQuestion {
		if c.Message == "" {
			return a.line.Usagef("this question needs an answer: give it with --message")
		}
		for _, menu := range claude.ReadMenus(q.Input) {
			decision.Answers[menu.Question] = c.Message
		}
	}
	desk := parked.Desk{Home: a.Store.Home}
	if err := desk.Answer(q.Question, decision); err != nil {
		return err
	}
	q.Behavior = decision.Behavior
	return a.report(q, "%s: %s", q.Behavior, claude.ToolLabel(q.ToolName, q.Input))
}
