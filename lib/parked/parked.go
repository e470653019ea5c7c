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
	"perclst/lib/jsonline"
)

// Question is one that waits for an answer. Its files are private to the user.
type Question struct {
	ID              string    `json:"id"`
	ClaudeSessionID string    `json:"claude_session_id"`
	Since           time.Time `json:"since"`
	event.Question
}

// Desk is the questions under one perclst home.
type Desk struct{ Home home.Dir }

func (d Desk) path(id, kind string) string { return filepath.Join(d.Home.Questions(), id+"."+kind) }

// An answer outlives its question, until gc, so that a question can never be answered twice.
func (d Desk) answerPath(id string) string { return filepath.Join(d.Home.Scratch(), id+".answer") }

// Ask parks a question, calls onParked, and waits.
func (d Desk) Ask(ctx context.Context, claudeSessionID string, asked event.Question, onParked func(id string)) (decision event.Decision, err error) {
	id := strings.ToLower(rand.Text()[:12])
	claim, err := disk.Acquire(d.path(id, "lock")) // tells the question of a live run from one that a kill left
	if err != nil {
		return decision, err
	}
	defer claim.Release()
	defer d.remove(id)
	sign, err := disk.Acquire(d.Home.Waiting(claudeSessionID) + id) // the session's status goes by it
	if err != nil {
		return decision, err
	}
	defer sign.Release()
	question := Question{id, claudeSessionID, time.Now().UTC(), asked}
	if err := disk.Create(d.path(id, "json"), func(w io.Writer) error { return jsonline.Write(w, question) }); err != nil {
		return decision, err
	}
	onParked(id)
	for {
		if answer, err := os.ReadFile(d.answerPath(id)); err == nil {
			return decision, json.Unmarshal(answer, &decision)
		}
		select {
		case <-ctx.Done():
			return decision, context.Cause(ctx)
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func (d Desk) remove(id string) {
	d.removeSign(id)
	_, _ = disk.Remove(d.path(id, "json"), d.path(id, "lock")) // without its lock it is not listed anyway
}

// removeSign stops the session of a question from showing as waiting.
func (d Desk) removeSign(id string) {
	names, _ := disk.Names(d.Home.Questions()) // a sign that stays counts only while it is held
	for _, name := range names {
		if strings.HasSuffix(name, "-"+id) {
			_ = os.Remove(filepath.Join(d.Home.Questions(), name))
		}
	}
}

// Waiting reports whether a question is still unanswered.
func (d Desk) Waiting(id string) bool {
	return disk.HolderOf(d.path(id, "lock")) != nil && !disk.Exists(d.answerPath(id))
}

// List returns the questions that are waiting, oldest first.
func (d Desk) List() (questions []Question) {
	entries, _ := os.ReadDir(d.Home.Questions()) // absent until one is parked
	for _, entry := range entries {
		id, isQuestion := strings.CutSuffix(entry.Name(), ".json")
		if !isQuestion {
			continue
		}
		var q Question
		if disk.HolderOf(d.path(id, "lock")) == nil {
			d.remove(id)
		} else if encoded, err := os.ReadFile(d.path(id, "json")); err == nil && json.Unmarshal(encoded, &q) == nil && d.Waiting(id) {
			questions = append(questions, q)
		}
	}
	slices.SortFunc(questions, func(a, b Question) int { return a.Since.Compare(b.Since) })
	return questions
}

// Gone is the error for a question that is not waiting.
func Gone(id string) error {
	return fault.Errorf(fault.NotFound, "no question %q is waiting: it may have been answered or withdrawn", id).WithHint("see: perclst approve --list")
}

// Answer gives the decision on a question from List. Of two answers, the first counts and the second fails.
func (d Desk) Answer(q Question, decision event.Decision) error {
	if !d.Waiting(q.ID) {
		return Gone(q.ID)
	}
	staged := d.answerPath(rand.Text())
	defer os.Remove(staged)
	if err := disk.Create(staged, func(w io.Writer) error { return jsonline.Write(w, decision) }); err != nil {
		return err
	}
	defer d.removeSign(q.ID)
	if err := os.Link(staged, d.answerPath(q.ID)); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return Gone(q.ID)
}

// HasQuestion reports whether a question of this conversation is waiting.
func (d Desk) HasQuestion(claudeSessionID string) bool {
	return slices.ContainsFunc(d.List(), func(q Question) bool { return q.ClaudeSessionID == claudeSessionID })
}
