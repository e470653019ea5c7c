package run

import (
	"context"
	"strings"
	"time"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
	"perclst/lib/text"
)

const notifyTime = 30 * time.Second

// Notification is what notify_command gets on stdin.
type Notification struct {
	Event      string       `json:"event"` // waiting, finished or failed
	SessionID  string       `json:"session_id,omitempty"`
	RunID      string       `json:"run_id,omitempty"`
	Name       string       `json:"name,omitempty"`
	Project    string       `json:"project"`
	Status     event.Status `json:"status"`
	Content    string       `json:"content,omitempty"`
	QuestionID string       `json:"question_id,omitempty"`
	ToolName   string       `json:"tool_name,omitempty"`
	Until      time.Time    `json:"until,omitzero"`
	*fault.Error
}

// Ending is the notification of a run that ended with err.
func Ending(content string, err error) Notification {
	n := Notification{Event: "finished", Status: event.StatusOf(err), Content: text.Head(content, 2000)}
	if err != nil {
		n.Event = "failed"
		n.Error = fault.AsError(err)
	}
	return n
}

// Notify runs the user's notify_command, if there is one. Its failure is not the run's.
func (env Env) Notify(n Notification) {
	if env.Config.NotifyCommand == "" {
		return
	}
	n.Project = env.Config.Project()
	encoded, _ := jsonline.Marshal(n) // it holds only plain values
	ctx, cancel := context.WithTimeout(context.Background(), notifyTime)
	defer cancel()
	var stdout, stderr proc.Tail
	command := proc.Command{
		Path: "/bin/sh", Args: []string{"-c", "--", env.Config.NotifyCommand},
		Dir: string(env.Config.Home), Foreground: true, Stderr: &stderr,
	}
	if err := command.Run(ctx, encoded, &stdout); err != nil {
		output := strings.TrimSpace(stdout.String() + "\n" + stderr.String())
		env.Log.Warn("notify_failed", "notify_command failed (%v) %s", err, output)
	}
}
