package board

import (
	"context"
	"fmt"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"perclst/lib/approve"
	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/history"
	"perclst/lib/live"
	"perclst/lib/run"
	"perclst/lib/text"
)

// outcome is how an action on a run ended.
type outcome struct {
	runID    string
	notice   string
	err      error
	unsent   string // a message that was refused
	patch    string
	warnings string // about the patch
}

func (b *board) report(o outcome) {
	b.notice = o.notice
	if o.err != nil {
		b.notice = "error: " + fault.AsError(o.err).Msg
	}
	if b.mode != choosing || b.chosen.ID != o.runID { // the user has gone on to something else
		return
	}
	if o.unsent != "" {
		b.mode = composing
		b.draft = o.unsent
	}
	if o.patch != "" {
		b.mode = readingDiff
		b.diff = strings.Split(strings.TrimSuffix(text.Safe(o.warnings)+o.patch, "\n"), "\n")
		b.scroll = 0
	}
}

func (b *board) send(ctx context.Context, to live.Run, words string) outcome {
	if _, err := run.TargetOf(b.env.Store, to.ID).Send(ctx, words, event.Next); err != nil {
		return outcome{runID: to.ID, err: err, unsent: words}
	}
	return outcome{notice: "Sent to " + to.Title() + "."}
}

func (b *board) stop(ctx context.Context, r live.Run) outcome {
	_, err := run.Stop(ctx, []run.Target{run.TargetOf(b.env.Store, r.ID)})
	return outcome{notice: "Stopped " + r.Title() + ".", err: err}
}

func (b *board) compare(ctx context.Context, r live.Run) outcome {
	var warnings strings.Builder
	past := history.History{Store: b.env.Store, Log: &fault.Log{Out: &warnings, Plain: true}}
	subject, err := past.Find(r.ID, b.env.Config.Checkout)
	if err != nil {
		return outcome{err: err}
	}
	diff, err := past.Diff(ctx, subject, "", history.DiffOptions{Dir: b.env.Dir})
	if err != nil {
		return outcome{err: err}
	}
	if *diff.Patch == "" {
		return outcome{notice: r.Title() + " has changed no file. " + warnings.String()}
	}
	return outcome{runID: r.ID, patch: b.diffView.Patch(*diff.Patch), warnings: warnings.String()}
}

// answer leaves the screen for the dialog that every question has.
func (b *board) answer() tea.Cmd {
	d := &dialog{ctx: b.ctx, env: b.env, question: approve.Question{Question: b.chosen.Questions[0]}}
	d.question.Yields = true // the key that opened it may be a part of a word
	return tea.Exec(d, func(err error) tea.Msg {
		q := d.question
		return outcome{notice: fmt.Sprintf("%s: %s", q.Behavior, claude.ToolLabel(q.ToolName, q.Input)), err: err}
	})
}

// dialog is a tea.ExecCommand. It opens the terminal itself, and so needs none of the streams.
type dialog struct {
	ctx      context.Context
	env      run.Env
	question approve.Question
}

func (d *dialog) Run() (err error) {
	d.question, err = approve.Ask(d.ctx, d.env, d.question)
	return err
}

func (*dialog) SetStdin(io.Reader)  {}
func (*dialog) SetStdout(io.Writer) {}
func (*dialog) SetStderr(io.Writer) {}
