package run

import (
	"context"
	"time"

	"perclst/lib/event"
	"perclst/lib/inbox"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/text"
)

// Execute runs the prompt through perclst-spawn, records how it ended and frees
// the session. There is always a result; its Err says whether the run failed.
func (r *Job) Execute(ctx context.Context, onEvent func(event.Event)) *event.Result {
	result := new(event.Result)
	err := r.performWithinBudgets(ctx, result, onEvent)
	err = r.conclude(result, err)
	r.release()
	r.notices.Wait()
	if !r.isTask() { // a pipeline tells of its own end
		r.notify(Ending(result.Content, err))
		r.notices.Wait()
	}
	return result
}

func (r *Job) isTask() bool { return r.options.RunID != "" }

// perform runs the prompt between two snapshots of the files.
func (r *Job) perform(ctx context.Context, result *event.Result, onEvent func(event.Event)) error {
	messages := newRelay(inbox.Box(r.env.Store.Home.Inbox(r.Record.ID)))
	ctx, stopListening := r.listen(ctx, messages)
	defer stopListening()
	ctx, stopClock := r.Request.Limits.Deadline(ctx)
	defer stopClock()
	tree, err := r.setUpWorktree(ctx)
	if err != nil {
		return err
	}
	defer r.saveWork(ctx, tree)
	r.Request.Data = withNote(r.moveNote(), r.Request.Data)
	count := newFileCount(r.log)
	files := r.startSnapshot(ctx, r.Request.PromptID, count)
	err = r.spawn(ctx, files.taken, messages, result, func(e event.Event) {
		switch e.Type {
		case event.ToolResult:
			count.request()
		case event.FollowUp:
			files.cover(e.PromptID)
		case event.Turn: // it waits for us
			files.finish(ctx, r.usedTools, r.pauses)
			files = r.startSnapshot(ctx, e.PromptID, count)
			<-files.taken
		}
		r.remember(e)
		onEvent(e)
	})
	if err == nil && r.options.Judge != nil {
		err = r.options.Judge(result)
	}
	files.finish(ctx, r.usedTools, r.pauses)
	return err
}

// conclude records how the run ended. A run that cannot be recorded has not succeeded.
func (r *Job) conclude(result *event.Result, err error) error {
	recordErr := r.finish(event.StatusOf(err))
	if err == nil {
		err = recordErr
	} else if recordErr != nil {
		r.env.Log.Warn("record_not_saved", "%v", recordErr)
	}
	result.SessionID = r.Record.ID
	result.End(err)
	if logErr := r.log.End(r.Named(result)); logErr != nil {
		r.env.Log.Warn("result_not_saved", "%v", logErr)
	}
	return err
}

// NamedResult is a result as the porcelain prints it.
type NamedResult struct {
	*event.Result
	Name            *string `json:"name"`
	ClaudeSessionID string  `json:"claude_session_id"`
}

// Named adds the session's name to a result.
func (r *Job) Named(result *event.Result) NamedResult {
	return NamedResult{result, text.OrNull(r.Record.Name), r.Record.ClaudeSessionID}
}

func (r *Job) notify(n Notification) {
	n.SessionID = r.Record.ID
	n.Name = r.Record.Name
	n.RunID = r.options.RunID
	r.notices.Go(func() { r.env.Notify(n) })
}

// remember stores at once what must survive a crash.
func (r *Job) remember(e event.Event) {
	r.log.Add(Abridged(e))
	r.notePause(e)
	switch e.Type {
	case event.ToolUse:
		r.usedTools = true
	case event.Parked, event.Wait:
		r.notify(Notification{
			Event: string(event.Waiting), Status: event.Waiting,
			QuestionID: e.QuestionID, ToolName: e.ToolName, Until: e.Until,
		})
	case event.Permission:
		if e.Workspace != "" {
			r.update(func(record *session.Record) { record.EditsAllowedIn = e.Workspace })
		}
		if e.Rules != nil {
			r.update(func(record *session.Record) {
				record.AlwaysAllowed = text.Union(record.AlwaysAllowed, e.Rules)
			})
		}
	case event.ToolResult:
		r.keep()
	case event.Init:
		r.begun = true
		r.markTold()
		if e.SessionID != r.Record.ClaudeSessionID && session.ValidID(e.SessionID) {
			r.follow(e.SessionID)
		}
	}
}

// notePause remembers when the agent only waited: a file that changed then was probably changed by someone else.
func (r *Job) notePause(e event.Event) {
	if e.WaitedMS <= 0 && e.Type != event.Wait {
		return
	}
	const margin = 250 * time.Millisecond // the agent's own writes come right before and after
	now := time.Now()
	from := now.Add(-time.Duration(e.WaitedMS) * time.Millisecond)
	to := now
	if !e.Until.IsZero() {
		to = e.Until
	}
	r.pauses = append(r.pauses, snapshot.Pause{From: from.Add(margin), To: to.Add(-margin)})
}

// follow moves the session to the new conversation that /clear starts. The old one becomes a session of its own.
func (r *Job) follow(claudeSessionID string) {
	if r.Request.Resume {
		earlier, err := r.env.Store.Rewind(r.Record, 0, "")
		if err != nil {
			r.env.Log.Warn("not_followed",
				"claude began a new conversation, %s, but the session keeps its old one: %v", claudeSessionID, err)
			return
		}
		r.env.Log.Notice("conversation_cleared",
			"Claude began a new conversation. The earlier one is now session %s.", earlier.ShortID())
	}
	r.update(func(record *session.Record) { record.ClaudeSessionID = claudeSessionID })
}

// keep is called as the run goes, so that a kill leaves little that only claude has.
func (r *Job) keep() { r.env.Store.Keep(r.Record.In(r.Request.Cwd)) }

func (r *Job) update(change func(*session.Record)) {
	record, err := r.env.Store.Update(r.Record.ID, change)
	if err != nil {
		r.env.Log.Warn("record_not_saved", "%v", err)
		return
	}
	r.Record = record
}

func (r *Job) finish(status event.Status) error {
	store := r.env.Store
	empty := (r.Record.Pending || r.Record.Unstarted) && !store.HasConversation(r.Record)
	holdsWork := r.usedTools && r.inOwnWorktree()
	if status != event.Completed && !holdsWork && (r.forked && !r.begun || r.Record.Pending && empty) {
		return store.Abandon(r.Record)
	}
	r.keep()
	unstarted := empty && (r.Record.Unstarted || holdsWork)
	record, err := store.Update(r.Record.ID, func(record *session.Record) {
		record.Metadata.Status = status
		record.Pending = false
		record.Unstarted = unstarted
	})
	if err != nil {
		return err
	}
	r.Record = record
	return nil
}
