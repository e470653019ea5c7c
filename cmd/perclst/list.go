package main

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/render"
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
	session.Settings
}

func viewOf(r *session.Record) sessionView {
	view := sessionView{
		r.ID, text.OrNull(r.Name), r.Metadata.Status, jsonline.List(r.Metadata.Labels), r.WorkingDir, r.Project,
		r.Workspace, r.Worktree, r.CreatedAt, r.UpdatedAt, r.ClaudeSessionID, r.Metadata.ParentID, r.Settings,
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
	header := []string{"ID", "NAME", "STATUS", "AGE", "WORKSPACE", "LABELS"}
	return table(a, records, header, func(r *session.Record) []string {
		workspace := r.Workspace
		if a.style.Terminal {
			workspace = filepath.Base(workspace)
		}
		return []string{
			r.ShortID(), cmp.Or(r.Name, "-"), string(r.Metadata.Status), render.Age(r.CreatedAt),
			workspace, strings.Join(r.Metadata.Labels, ","),
		}
	})
}
