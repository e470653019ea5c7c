// Package engine runs a pipeline, and journals each step. To continue a run is to replay its journal and walk the
// pipeline again, passing over what has finished.
package engine

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"time"

	"perclst/lib/budget"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/spec"
	"perclst/lib/proc"
	"perclst/lib/run"
)

// Options are the flags of a run.
type Options struct {
	Model, Effort string // for the agents that name none
	OnPermission  string
	Limits        config.Limits
	Detached      bool
	Fresh         bool
	From          string // the task at which an unfinished run goes on
	Jobs          int
	Sandbox       Confinement

	NoProjectSettings bool
	KeepProcesses     bool

	// NewNarrator is called for each attempt of an agent.
	NewNarrator func() Narrator
}

// Narrator words what an agent does, for the task's log.
type Narrator interface {
	Event(event.Event) string
	Result(*event.Result) string
}

// Event is something that happened in a task. An agent's own events are passed on as they are.
type Event struct {
	event.Event
	Task  string     `json:"task"`
	Title string     `json:"title"`
	State *TaskState `json:"state,omitempty"` // with task_started and task_finished
	To    string     `json:"to,omitempty"`    // with task_retry
}

// Runner is a pipeline that is ready to run, holding its locks.
type Runner struct {
	pipeline      *spec.Pipeline
	options       Options
	env           run.Env
	peer          peer
	hookVariables []string

	record  Record // without its Tasks, which the journal has
	folder  folder
	claims  []*disk.Claim
	journal *journal
	log     *run.Log

	ownFiles []os.FileInfo
	noting   sync.Mutex

	budget   *budget.Ledger
	slots    chan struct{} // holds one value for each agent or script that is running
	stop     context.CancelCauseFunc
	emitting sync.Mutex
	onEvent  func(Event)
}

// Record returns the run as it stands, with its tasks in file order. It may be called while the run goes on.
func (r *Runner) Record() *Record {
	record := r.record
	record.Tasks = r.journal.all()
	return &record
}

func (r *Runner) topLevel() []instance { return instancesOf(r.pipeline.Tasks, "") }

// Execute runs the tasks and frees the pipeline. There is always a result.
// onEvent is called from one goroutine at a time.
func (r *Runner) Execute(ctx context.Context, onEvent func(Event)) (*Result, error) {
	started := time.Now()
	r.onEvent = onEvent
	ctx, stopListening := run.Listen(ctx, r.env.Store.Home, r.record.ID)
	owner := proc.NewOwner(r.options.KeepProcesses)
	finishSnapshot := r.watchFiles(ctx, wholeRun, r.env.Dir)
	err := r.runWithinLimits(proc.WithOwner(ctx, owner), r.topLevel())
	owner.End()
	if err != nil && r.journal.tailOf(r.topLevel()).dependsOnTree() {
		r.noteTree(ctx)
	}
	finishSnapshot()
	_ = os.Remove(worktreesDir(r.env.Store, r.record.ID)) // it stays if it holds any

	err = r.saveEnding(err)
	result := newResult(r.Record(), r.lastAnswer(), time.Since(started), err)
	if err := r.log.End(result); err != nil {
		r.env.Log.Warn("result_not_saved", "%v", err)
	}
	stopListening()
	r.release()
	r.notify(result.Content, err)
	return result, err
}

// runWithinLimits runs a list of tasks until the run's time or money is used up, or something calls r.stop.
func (r *Runner) runWithinLimits(ctx context.Context, tasks []instance) error {
	ctx, stopClock := r.options.Limits.Deadline(ctx)
	defer stopClock()
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	if err := r.budget.Check(); err != nil {
		r.stop(err)
	}
	if err := r.runSequence(ctx, tasks, place{dir: r.env.Dir, sandbox: r.record.Sandbox.Enabled}); err != nil {
		return err
	}
	cause := context.Cause(ctx)
	if fault.Is(cause, fault.LimitReached) {
		return nil // the last task used up the budget, so nothing was cut short
	}
	return cause
}

// saveEnding stores the status that a run's error stands for. A success that cannot be stored becomes a failure.
func (r *Runner) saveEnding(runErr error) error {
	ended := r.record
	ended.Status = event.StatusOf(runErr)
	saveErr := r.folder.save(ended)
	if runErr != nil {
		return runErr
	}
	return saveErr
}

func (r *Runner) notify(content string, runErr error) {
	ending := run.Ending(content, runErr)
	ending.RunID = r.record.ID
	ending.Name = filepath.Base(r.record.File)
	r.env.Notify(ending)
}

// update changes a task's state and journals it. A run that cannot record its progress stops.
func (r *Runner) update(in instance, change func(*TaskState)) TaskState {
	state, err := r.journal.update(in, change)
	if err != nil {
		r.stop(err)
	}
	return state
}

func (r *Runner) emit(in instance, e Event) {
	e.Task = in.key
	e.Title = in.Head().Title
	r.emitting.Lock()
	defer r.emitting.Unlock()
	r.onEvent(e)
	e.Event = run.Abridged(e.Event)
	r.log.Add(e)
}
