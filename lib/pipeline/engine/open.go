package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"perclst/lib/claude"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/pipeline/spec"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/spawn"
)

// Options are the flags of a run.
type Options struct {
	Model, Effort string // for the agents that name none
	OnPermission  string
	Limits        config.Limits
	Detached      bool
	Fresh         bool
	Jobs          int

	NoProjectSettings bool
	KeepProcesses     bool
}

// Run is a pipeline that is ready to run, holding its locks.
type Run struct {
	Record *Record

	pipeline *spec.Pipeline
	options  Options
	env      run.Env
	claims   []*disk.Claim
	log      *run.Log
	slots    chan struct{}
	onEvent  func(Event)
	stop     context.CancelCauseFunc

	hookVariables []string
	emitting      sync.Mutex

	mu      sync.Mutex // guards the states and the journal
	states  map[*spec.Task]*TaskState
	journal *os.File
	spent   map[*spec.Task]float64 // since the run was opened
}

// Open prepares to run p: from its first unfinished task if its last run in this project did not succeed.
func Open(p *spec.Pipeline, env run.Env, o Options) (*Run, error) {
	if err := admit(p, env, o); err != nil {
		return nil, err
	}
	env.Ask = nil // settings that appear later fail their task, and no question interrupts the others
	o.Limits = o.Limits.Over(env.Config.Limits)
	r := &Run{spent: map[*spec.Task]float64{}, pipeline: p, options: o, env: env, slots: make(chan struct{}, o.Jobs), states: map[*spec.Task]*TaskState{}}
	var err error
	r.hookVariables, err = hideHookVariables(p)
	if err != nil {
		return nil, err
	}
	if err := r.open(); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

// admit settles trust before any task runs, for each folder that an agent will start in.
func admit(p *spec.Pipeline, env run.Env, o Options) error {
	hasAgent := false
	names := map[string]bool{}
	for t := range spec.All(p.Tasks...) {
		if t.Type == spec.Agent && !t.Done {
			hasAgent = true
			names[t.Name] = t.Name != ""
		}
	}
	if !hasAgent {
		return nil
	}
	dirs := []string{env.Dir}
	if !env.Config.Trusted {
		continued, err := env.Store.Select(func(r *session.Record) bool {
			return names[r.Name] && disk.SamePath(r.Workspace, env.Config.Checkout)
		})
		if err != nil {
			return err
		}
		for _, record := range continued {
			dirs = append(dirs, record.WorkingDir)
		}
	}
	agent := run.Options{Request: spawn.Request{NoProjectSettings: o.NoProjectSettings}}
	for _, dir := range config.Union(dirs) {
		if err := env.Admit(dir, agent); err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) open() error {
	p, store := r.pipeline, r.env.Store
	for t := range spec.All(p.Tasks...) {
		if t.Type == spec.Agent && !t.Done { // better now than after an hour of scripts
			if _, err := claude.Find(r.env.Config.ClaudeCommand); err != nil {
				return err
			}
			break
		}
	}
	identity := p.File
	if identity == "-" || !disk.Exists(identity) { // stdin or a pipe
		identity = p.Digest
	}
	key := fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.env.Config.Checkout+"\x00"+identity)))
	if err := r.claim("pipeline-" + key); err != nil {
		return err
	}
	pointer := filepath.Join(runsDir(store), key+".last")
	earlier := map[string]*TaskState{}
	if r.Record = r.unfinishedRun(pointer); r.Record != nil {
		for _, state := range r.Record.Tasks {
			earlier[state.ID] = state
		}
	} else {
		r.Record = &Record{Version: 1, ID: uuid.NewString(), File: p.File, Dir: r.env.Dir, Digest: p.Digest, StartedAt: time.Now().UTC()}
	}
	if err := r.claim(r.Record.ID); err != nil {
		return err
	}
	r.Record.Status, r.Record.Tasks = event.Active, nil
	r.addStates(p.Tasks, earlier, false)
	if len(earlier) > 0 {
		r.announceContinuation()
	}
	var journal []byte
	for _, state := range r.Record.Tasks {
		line, _ := jsonline.Marshal(state) // it holds only plain values
		journal = append(journal, line...)
	}
	err := cmp.Or(disk.WriteFile(journalPath(store, r.Record.ID), journal), r.Record.save(store), disk.WriteFile(pointer, []byte(r.Record.ID)))
	if err == nil {
		r.journal, err = disk.Open(journalPath(store, r.Record.ID), os.O_WRONLY|os.O_APPEND)
	}
	r.log = run.LogOf(store, r.Record.ID)
	return cmp.Or(err, r.log.Begin(), os.MkdirAll(r.outputsDir(), disk.DirMode))
}

func (r *Run) claim(name string) error {
	claim, err := disk.Acquire(r.env.Store.ClaimPath(name))
	if holder, ok := errors.AsType[*disk.Holder](err); ok {
		return fault.Errorf(fault.SessionBusy, "%s is already running in this project (%v)", r.pipeline.File, holder).WithHint("see: perclst runs")
	}
	if err == nil {
		r.claims = append(r.claims, claim)
	}
	return err
}

func (r *Run) release() {
	r.journal.Close()
	for _, claim := range r.claims {
		claim.Release()
	}
}

func (r *Run) unfinishedRun(pointer string) *Record {
	last, err := readRecord(r.env.Store, r.lastRunID(pointer))
	switch {
	case err != nil || last.Status == event.Completed || last.Version != 1 || r.options.Fresh:
		return nil
	case last.Digest != r.pipeline.Digest || !disk.SamePath(last.Dir, r.env.Dir):
		r.env.Log.Notice("starting_over", "The pipeline, its variables or the directory changed since the unfinished run %s: starting over.", last.ShortID())
		return nil
	}
	return last
}

// lastRunID returns "" before the first run. A pointer is named after paths,
// so a run that was stored under another spelling of them has to be searched for.
func (r *Run) lastRunID(pointer string) string {
	id, err := os.ReadFile(pointer)
	if err == nil || !disk.Folds(r.env.Dir) {
		return string(id)
	}
	for _, earlier := range Runs(r.env.Store, "", r.env.Log) {
		samePlace := disk.SamePath(earlier.Dir, r.env.Dir) && disk.SamePath(earlier.File, r.pipeline.File)
		if samePlace && earlier.Digest == r.pipeline.Digest {
			return earlier.ID
		}
	}
	return ""
}

func (r *Run) addStates(tasks []*spec.Task, earlier map[string]*TaskState, done bool) {
	for _, t := range tasks {
		state := earlier[t.ID]
		if state == nil {
			if state = (&TaskState{ID: t.ID, Type: t.Type, Name: t.Name, Title: t.Title(), Status: event.Pending}); done || t.Done {
				state.Status = event.Skipped
			}
		}
		r.states[t], r.Record.Tasks = state, append(r.Record.Tasks, state)
		r.addStates(t.Tasks, earlier, done || t.Done)
	}
}

func (r *Run) announceContinuation() {
	var next *spec.Task
	for t := range spec.All(r.pipeline.Tasks...) {
		if !r.states[t].Finished() && (next == nil || strings.HasPrefix(t.ID, next.ID+".")) {
			next = t
		}
	}
	if next != nil {
		r.env.Log.Notice("continuing", "Continuing run %s at %v; --fresh starts over.", r.Record.ShortID(), next)
	}
}

// update changes a task's state and journals it. A run that cannot record its progress stops.
func (r *Run) update(t *spec.Task, change func(*TaskState)) TaskState {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(r.states[t])
	if err := jsonline.Write(r.journal, r.states[t]); err != nil {
		r.stop(err)
	}
	return *r.states[t]
}

func (r *Run) state(t *spec.Task) TaskState {
	r.mu.Lock()
	defer r.mu.Unlock()
	return *r.states[t]
}

// States returns every task's state at this moment, in file order.
func (r *Run) States() []TaskState {
	r.mu.Lock()
	defer r.mu.Unlock()
	states := make([]TaskState, len(r.Record.Tasks))
	for i, state := range r.Record.Tasks {
		states[i] = *state
	}
	return states
}

func (r *Run) outputsDir() string { return filepath.Join(runsDir(r.env.Store), r.Record.ID, "outputs") }

// outputPath is the file that holds the last output of the task with this name.
func (r *Run) outputPath(name string) string {
	if name = strings.ReplaceAll(name, "/", "%2F"); name == "." || name == ".." || len(name) > 255 {
		name = fmt.Sprintf("%x", sha256.Sum256([]byte(name)))
	}
	return filepath.Join(r.outputsDir(), name)
}
