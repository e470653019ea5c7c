package spawn

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
)

// quietEnd is how long a turn that may be due gets to show itself.
const quietEnd = 3 * time.Second

// background is the work that goes on between turns, and so decides when the run is over.
type background struct {
	tasks   []*task
	wanted  map[string]bool // the tool calls that asked for the background
	stopped []event.Task    // by us, at the end

	sendsState bool
	idle       bool
	promptDue  bool // claude took a turn of its own first, and may be idle before the prompt reaches it
	reportDue  bool // a task has ended, and the model has not heard of it yet
	reminding  bool // the reminder is on its way
	tidying    bool // since the reminder, the agent has only stopped tasks

	waitingSince time.Time // zero while a turn runs
	limit, quiet *time.Timer
	overdue      *time.Timer // for a message that an idle claude does not take up
}

type task struct {
	event.Task
	shell    bool
	own      bool // the agent put it in the background, and may have forgotten it
	reminded bool
	waited   time.Duration
}

func newBackground() background {
	return background{wanted: map[string]bool{}, limit: stoppedTimer(), quiet: stoppedTimer(), overdue: stoppedTimer()}
}

func (b *background) called(call claude.Block) {
	if claude.StartsInBackground(call.Name, call.Input) {
		b.wanted[call.ID] = true
	}
	b.tidying = b.tidying && claude.OnlyTidies(call.Name)
}

// pause stops the clocks, because claude is at work again.
func (b *background) pause() {
	b.quiet.Stop()
	b.limit.Stop()
	b.overdue.Stop()
	if b.waitingSince.IsZero() {
		return
	}
	for _, t := range b.tasks {
		t.waited += time.Since(b.waitingSince)
	}
	b.waitingSince = time.Time{}
}

func (b *background) list() []event.Task {
	var tasks []event.Task
	for _, t := range b.tasks {
		tasks = append(tasks, t.Task)
	}
	return tasks
}

func (b *background) onlyShells() bool {
	return !slices.ContainsFunc(b.tasks, func(t *task) bool { return !t.shell })
}

// needsReminder holds the reminder back while other work will wake the agent anyway: it may need its server then.
func (b *background) needsReminder() bool {
	allOwn := !slices.ContainsFunc(b.tasks, func(t *task) bool { return !t.own })
	return allOwn && slices.ContainsFunc(b.tasks, func(t *task) bool { return !t.reminded })
}

func (a *attempt) taskStarted(m claude.TaskStarted) {
	b := &a.work
	b.pause()
	b.tasks = slices.DeleteFunc(b.tasks, func(t *task) bool { return t.ID == m.ID })
	b.tasks = append(b.tasks, &task{
		Task: event.Task{ID: m.ID, Description: m.Description}, shell: m.Shell, own: b.wanted[m.ToolUseID],
	})
	a.review()
}

// hookStarted waits for a hook that may wake the agent, as for a command. Claude is idle while it runs.
func (a *attempt) hookStarted(m claude.HookStarted) {
	reportsEnd := a.announced != "" && !a.old // old versions say nothing of an async hook between turns
	if reportsEnd && a.settings.MayRewake(m.Event) {
		a.taskStarted(claude.TaskStarted{ID: m.ID, Description: "the hook " + m.Name, Shell: true})
	}
}

func (a *attempt) taskEnded(m claude.TaskEnded) {
	b := &a.work
	i := slices.IndexFunc(b.tasks, func(t *task) bool { return t.ID == m.ID })
	if i < 0 {
		return
	}
	b.pause()
	b.tasks = slices.Delete(b.tasks, i, i+1)
	if !m.Stopped {
		b.reportDue = true
		b.tidying = false
	}
	a.review()
}

func (a *attempt) stateChanged(m claude.State) {
	a.work.sendsState = true
	a.work.idle = m.Idle
	a.atRest.Store(m.Idle)
	if !m.Idle {
		a.work.pause()
	}
	a.review()
}

// review decides, between turns, whether to finish, to remind the agent of its tasks, or to wait.
func (a *attempt) review() {
	b := &a.work
	// Old versions are not idle while a shell runs.
	awaitsShells := (a.old || !b.sendsState) && len(b.tasks) > 0 && b.onlyShells()
	wait := *a.request.Limits.BackgroundWait
	switch {
	case a.closing, b.reminding, b.promptDue:
	case b.idle && (a.turn.open || a.results == 0): // no result will come
		a.finish()
	case a.turn.open, a.results == 0:
	case !b.sendsState && !b.idle && len(b.tasks) == 0:
		b.quiet.Reset(quietEnd)
	case !b.idle && !awaitsShells:
	case a.failure != nil:
		a.finish()
	case a.mail.isDue():
		a.awaitMessages()
	case b.reportDue && (len(b.tasks) == 0 || wait == 0):
		b.quiet.Reset(quietEnd) // claude may say that it is idle just before it takes up the report
	case len(b.tasks) == 0, wait == 0:
		a.finishUnlessMessaged()
	case !b.reportDue && b.needsReminder():
		a.remind()
	default:
		a.await(time.Duration(wait))
	}
}

func (a *attempt) remind() {
	var reminder strings.Builder
	reminder.WriteString("You have ended your turn, and these background tasks are still running:\n")
	for _, t := range a.work.tasks {
		t.reminded = true
		fmt.Fprintf(&reminder, "- %s: %q\n", t.ID, claude.WithoutMentions(t.Description))
	}
	reminder.WriteString("Stop those that you do not need, such as a server or a watcher, with TaskStop. " +
		"The rest will be waited for, and you will be told when each ends. Do not repeat your answer.")
	a.work.pause()
	a.work.idle = false
	a.work.tidying = true
	a.work.reminding = true
	a.claude.Remind(a.announceFollowUp(), reminder.String())
}

// await gives each task the whole limit, and counts only the time in which the agent waits for it.
func (a *attempt) await(limit time.Duration) {
	b := &a.work
	if !b.waitingSince.IsZero() {
		return
	}
	if b.reportDue {
		b.quiet.Reset(quietEnd)
	} else {
		a.emit(event.Event{Type: event.Background, Tasks: b.list()})
	}
	b.waitingSince = time.Now()
	if limit < 0 {
		return
	}
	var longest time.Duration
	for _, t := range b.tasks {
		longest = max(longest, t.waited)
	}
	b.limit.Reset(limit - longest)
}

func (a *attempt) waitedTooLong() *fault.Error {
	return config.Reached("background_wait", *a.request.Limits.BackgroundWait).
		WithHint("--background-wait sets how long to wait for background commands; 0 stops them at the end")
}
