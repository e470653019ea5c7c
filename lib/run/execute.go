package run

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/text"
)

// Execute runs the prompt through perclst-spawn, records how it ended and frees
// the session. There is always a result; its Err says whether the run failed.
func (r *Job) Execute(ctx context.Context, onEvent func(event.Event)) *event.Result {
	result := new(event.Result)
	ctx, stopClock := r.Request.Limits.Deadline(ctx)
	defer stopClock()
	files := r.startSnapshot(ctx)
	err := r.spawn(ctx, files.taken, result, onEvent)
	if err == nil && r.options.Judge != nil {
		err = r.options.Judge(result)
	}
	files.finish(ctx, r.usedTools, r.pauses)
	err = r.conclude(result, err)
	r.claim.Release()
	if r.notices.Wait(); r.options.RunID == "" { // a pipeline tells of its own end
		r.notify(Ending(result.Content, err))
		r.notices.Wait()
	}
	return result
}

// conclude records how the run ended. A run that cannot be recorded has not succeeded.
func (r *Job) conclude(result *event.Result, err error) error {
	if recordErr := r.finish(event.StatusOf(err)); err == nil {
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
	n.SessionID, n.Name, n.RunID = r.Record.ID, r.Record.Name, r.options.RunID
	r.notices.Go(func() { r.env.Notify(n) })
}

// spawn holds the prompt back until ready closes.
func (r *Job) spawn(ctx context.Context, ready <-chan struct{}, result *event.Result, onEvent func(event.Event)) error {
	path, err := proc.Plumbing("perclst-spawn")
	if err != nil {
		return err
	}
	sent := r.Request
	owner := proc.OwnerOf(ctx)
	if owner == nil {
		owner = proc.NewOwner(sent.KeepProcesses)
		defer owner.End()
	} else {
		sent.KeepProcesses = true // for the pipeline's later tasks; they end with it
	}
	request, err := jsonline.Marshal(sent)
	if err != nil {
		return err
	}
	readEnd, stdin, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	stderr := &proc.Stderr{OnMessage: r.env.Log.Send}
	child, err := proc.Command{
		Path: path, Owner: owner, Foreground: true, Stdin: readEnd, Stderr: stderr, Files: []*os.File{r.claim.File},
	}.Start()
	readEnd.Close()
	if err != nil && ctx.Err() != nil { // the same Ctrl-C has hit both
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	defer child.Output.Close()
	go func() {
		_, _ = stdin.Write(request) // one that does not read it fails in its own way
		<-ready
		if ctx.Err() == nil { // otherwise the snapshot may have been cut short, and the prompt must not go
			stdin.Close()
		}
	}()
	defer context.AfterFunc(ctx, func() {
		child.Signal(syscall.SIGTERM)
		if !child.ExitsWithin(5 * proc.Grace) {
			child.Signal(syscall.SIGKILL)
		}
	})()

	lines := bufio.NewScanner(child.Output)
	lines.Buffer(make([]byte, 64<<10), claude.MaxLine)
	for lines.Scan() {
		var e event.Event
		if gjson.GetBytes(lines.Bytes(), "type").Str == "result" {
			err = json.Unmarshal(lines.Bytes(), result)
		} else if json.Unmarshal(lines.Bytes(), &e) == nil {
			r.remember(e)
			onEvent(e)
		}
	}
	if err = cmp.Or(lines.Err(), err); err != nil {
		child.Terminate()
	}
	<-child.Done
	if err == nil && child.Err == nil && result.Status == event.Completed {
		return nil
	}
	child.End() // what a failed task left running is of no use to later ones
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return cmp.Or(err, result.Err(), error(stderr.Failure("perclst-spawn", cmp.Or(child.Err, errors.New("no result")))))
}

// remember stores at once what must survive a crash.
func (r *Job) remember(e event.Event) {
	r.log.Add(Abridged(e))
	const margin = 250 * time.Millisecond // the agent's own writes come right before and after
	if now := time.Now(); e.WaitedMS > 0 || e.Type == event.Wait {
		from := now.Add(-time.Duration(e.WaitedMS) * time.Millisecond)
		r.pauses = append(r.pauses, snapshot.Pause{From: from.Add(margin), To: cmp.Or(e.Until, now).Add(-margin)})
	}
	switch {
	case e.Type == event.ToolUse:
		r.usedTools = true
	case e.Type == event.Parked || e.Type == event.Wait:
		r.notify(Notification{Event: string(event.Waiting), Status: event.Waiting, QuestionID: e.QuestionID, ToolName: e.ToolName, Until: e.Until})
	case e.Type == event.Permission && e.Rules != nil:
		r.update(func(record *session.Record) { record.AlwaysAllowed = config.Union(record.AlwaysAllowed, e.Rules) })
	case e.Type == event.ToolResult:
		r.keep()
	case e.Type == event.Init:
		if r.begun = true; e.SessionID != r.Record.ClaudeSessionID && session.ValidID(e.SessionID) {
			r.follow(e.SessionID)
		}
	}
}

// follow moves the session to the new conversation that /clear starts. The old one becomes a session of its own.
func (r *Job) follow(claudeSessionID string) {
	if r.Request.Resume {
		earlier, err := r.env.Store.Rewind(r.Record, 0, "")
		if err != nil {
			r.env.Log.Warn("not_followed", "claude began a new conversation, %s, but the session keeps its old one: %v", claudeSessionID, err)
			return
		}
		r.env.Log.Notice("conversation_cleared", "Claude began a new conversation. The earlier one is now session %s.", earlier.ShortID())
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
	if status != event.Completed && (r.forked && !r.begun || r.Record.Pending && !store.HasConversation(r.Record)) {
		return store.Abandon(r.Record)
	}
	r.keep()
	unstarted := r.Record.Unstarted && !store.HasConversation(r.Record)
	record, err := store.Update(r.Record.ID, func(record *session.Record) {
		record.Metadata.Status, record.Pending, record.Unstarted = status, false, unstarted
	})
	if err == nil {
		r.Record = record
	}
	return err
}
