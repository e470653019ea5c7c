// Package parked holds the questions of runs that have no terminal, until someone answers from another.
package parked

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/inbox"
	"perclst/lib/jsonline"
)

const pollTime = 100 * time.Millisecond

// Question is one that waits for an answer. Its files are private to the user.
type Question struct {
	ID              string `json:"id"`
	ClaudeSessionID string `json:"claude_session_id"`
	// InboxID names the inbox that takes the answer.
	InboxID string    `json:"inbox_id,omitempty"`
	Since   time.Time `json:"since"`
	event.Question
}

// Desk is the questions under one perclst home.
type Desk struct{ Home home.Dir }

func (d Desk) questionPath(id string) string { return filepath.Join(d.Home.Questions(), id+".json") }

// lockPath is held by the run that asks, which tells its question from one that a kill left.
func (d Desk) lockPath(id string) string { return filepath.Join(d.Home.Questions(), id+".lock") }

// signPath is held until the question is answered. The session's status goes by it.
func (d Desk) signPath(q Question) string { return d.Home.Waiting(q.ClaudeSessionID) + q.ID }

func (d Desk) inbox(q Question) inbox.Box {
	if q.InboxID == "" { // a run that has no inbox looks for its answers here
		return inbox.Box(d.Home.Scratch())
	}
	return inbox.Box(d.Home.Inbox(q.InboxID))
}

// Ask gives a question its ID and time, parks it, calls onParked, and waits.
func (d Desk) Ask(ctx context.Context, q Question, onParked func(id string)) (event.Decision, error) {
	d.RemoveAbandoned()
	q.ID = strings.ToLower(rand.Text()[:12])
	q.Since = time.Now().UTC()
	claim, err := disk.Acquire(d.lockPath(q.ID))
	if err != nil {
		return event.Decision{}, err
	}
	defer claim.Release()
	defer d.remove(q)
	sign, err := disk.Acquire(d.signPath(q))
	if err != nil {
		return event.Decision{}, err
	}
	defer sign.Release()
	if err := disk.Create(d.questionPath(q.ID), func(w io.Writer) error { return jsonline.Write(w, q) }); err != nil {
		return event.Decision{}, err
	}
	onParked(q.ID)
	return d.inbox(q).AwaitAnswer(ctx, q.ID)
}

func (d Desk) remove(q Question) {
	_, _ = disk.Remove(d.signPath(q), d.questionPath(q.ID), d.lockPath(q.ID)) // they count only while they are held
}

// RemoveAbandoned removes the questions of runs that were killed.
func (d Desk) RemoveAbandoned() {
	for _, q := range d.stored() {
		if disk.HolderOf(d.lockPath(q.ID)) == nil {
			d.remove(q)
		}
	}
}

// stored returns the questions that can be read, whether or not they wait.
func (d Desk) stored() []Question {
	names, _ := disk.Names(d.Home.Questions()) // the folder is absent until one is parked
	var questions []Question
	for _, name := range names {
		id, isQuestion := strings.CutSuffix(name, ".json")
		if !isQuestion {
			continue
		}
		encoded, err := os.ReadFile(d.questionPath(id))
		if err != nil {
			continue
		}
		var q Question
		if err := json.Unmarshal(encoded, &q); err == nil && q.ID == id {
			questions = append(questions, q)
		}
	}
	return questions
}

func (d Desk) waits(q Question) bool {
	return disk.HolderOf(d.lockPath(q.ID)) != nil && !d.inbox(q).HasAnswer(q.ID)
}

// List returns the questions that are waiting, oldest first.
func (d Desk) List() []Question {
	questions := slices.DeleteFunc(d.stored(), func(q Question) bool { return !d.waits(q) })
	slices.SortFunc(questions, func(a, b Question) int { return a.Since.Compare(b.Since) })
	return questions
}

// Gone is the error for a question that is not waiting.
func Gone(id string) error {
	return fault.Errorf(fault.NotFound, "no question %q is waiting: it may have been answered or withdrawn", id).
		WithHint("see: perclst approve --list")
}

// Answer gives the decision on a question from List. Of two answers, the first counts and the second fails.
func (d Desk) Answer(q Question, decision event.Decision) error {
	if !d.waits(q) {
		return Gone(q.ID)
	}
	err := d.inbox(q).Answer(q.ID, decision)
	if errors.Is(err, fs.ErrExist) {
		return Gone(q.ID)
	}
	if err != nil {
		return err
	}
	_ = os.Remove(d.signPath(q)) // the run does that too, a moment later
	return nil
}

// Relay has ask decide on a question from List, and answers with that.
// The context of ask ends if the question stops waiting meanwhile.
func (d Desk) Relay(
	ctx context.Context, q Question, ask func(context.Context) (event.Decision, error),
) (event.Decision, error) {
	ctx, withdraw := context.WithCancelCause(ctx)
	defer withdraw(nil)
	go func() {
		for ctx.Err() == nil && d.waits(q) {
			time.Sleep(pollTime)
		}
		withdraw(Gone(q.ID))
	}()
	decision, err := ask(ctx)
	if err != nil && ctx.Err() != nil {
		return event.Decision{}, context.Cause(ctx)
	}
	if err != nil {
		return event.Decision{}, err
	}
	return decision, d.Answer(q, decision)
}
