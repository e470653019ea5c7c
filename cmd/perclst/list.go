package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/text"
)

type listCommand struct {
	filterFlags
	output
}

func (c *listCommand) run(a *app, _ []string) error {
	records, err := c.selected(a)
	if err != nil {
		return err
	}
	if len(records) == 0 && a.Log.Plain {
		a.Log.Notice("no_sessions", "No sessions.")
	}
	a.Store.FillFirstPrompts(records)
	return a.printSessions(records)
}

// sessionView is a session as commands print it.
type sessionView struct {
	ID              string                `json:"id"`
	Name            *string               `json:"name"`
	Status          event.Status          `json:"status"`
	Labels          []string              `json:"labels"`
	WorkingDir      string                `json:"working_dir"`
	Project         string                `json:"project"`
	Workspace       string                `json:"workspace"`
	Worktree        session.WorktreeState `json:"worktree,omitempty"`
	CreatedAt       time.Time             `json:"created_at"`
	UpdatedAt       time.Time             `json:"updated_at"`
	ClaudeSessionID string                `json:"claude_session_id"`
	ParentID        string                `json:"parent_session_id,omitempty"`
	FirstPrompt     string                `json:"first_prompt,omitempty"`
	session.Settings
}

func viewOf(r *session.Record) sessionView {
	view := sessionView{
		r.ID, text.OrNull(r.Name), r.Metadata.Status, jsonline.List(r.Metadata.Labels), r.WorkingDir, r.Project,
		r.Workspace, r.Worktree, r.CreatedAt, r.UpdatedAt, r.ClaudeSessionID, r.Metadata.ParentID, r.FirstPrompt,
		r.Settings,
	}
	view.FirstPromptHash = ""
	return view
}

func (a *app) printSessions(records []*session.Record) error {
	if a.json {
		views := make([]sessionView, len(records))
		for i, r := range records {
			views[i] = viewOf(r)
		}
		return a.print(views)
	}
	if a.style.Terminal {
		return a.printSessionsToRead(records)
	}
	return table(a, records, nil, func(r *session.Record) []string { // scripts count columns, so new ones go last
		parentID := r.Metadata.ParentID
		return []string{
			r.ShortID(), cmp.Or(r.Name, "-"), string(r.Metadata.Status), render.Age(r.CreatedAt), r.Workspace,
			strings.Join(r.Metadata.Labels, ","), render.Age(r.LastUse()), parentID[:min(8, len(parentID))],
			r.FirstPrompt,
		}
	})
}

// printSessionsToRead shows an unnamed session by its first prompt, and leaves out the columns that no session fills.
func (a *app) printSessionsToRead(records []*session.Record) error {
	header := []string{"ID", "NAME", "STATUS", "AGE", "USED", "WORKSPACE", "FROM", "LABELS"}
	var rows [][]string
	for _, r := range records {
		name, parent := cmp.Or(r.Name, "-"), ""
		if r.Name == "" && r.FirstPrompt != "" {
			name = `"` + r.FirstPrompt + `"`
		}
		if r.Metadata.ParentID != "" {
			parent = run.TargetOf(a.Store, r.Metadata.ParentID).Title()
		}
		rows = append(rows, []string{
			r.ShortID(), name, string(r.Metadata.Status), render.Age(r.CreatedAt), render.Age(r.LastUse()),
			filepath.Base(r.Workspace), parent, strings.Join(r.Metadata.Labels, ","),
		})
	}
	for column := len(header) - 1; column >= 0; column-- {
		if slices.ContainsFunc(rows, func(row []string) bool { return row[column] != "" }) {
			continue
		}
		header = slices.Delete(header, column, column+1)
		for i := range rows {
			rows[i] = slices.Delete(rows[i], column, column+1)
		}
	}
	return a.style.Table(os.Stdout, header, rows)
}
