package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"perclst/lib/config"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/pipeline/spec"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/session"
)

// step is what the fake peer does for one attempt. The zero step passes at once.
type step struct {
	takes   time.Duration
	output  string // a script's, or an agent's answer
	exit    int
	cost    float64 // reported when the agent starts
	verdict string
	failure error // an agent's
}

// fakePeer plays steps. It knows a task by the first word of its command or prompt.
type fakePeer struct {
	mu      sync.Mutex
	steps   map[string][]step // the last one repeats
	began   time.Time
	order   []string
	starts  map[string]time.Duration // of each task's last attempt
	agents  []run.Options
	resumed []string // the session that each of agents was to go on in
}

func (f *fakePeer) start(work string) step {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := strings.Fields(work)[0]
	f.order = append(f.order, name)
	f.starts[name] = time.Since(f.began)
	steps := f.steps[name]
	if len(steps) == 0 {
		return step{}
	}
	if len(steps) > 1 {
		f.steps[name] = steps[1:]
	}
	return steps[0]
}

func (s step) wait(ctx context.Context) error {
	if s.takes == 0 {
		return nil
	}
	select {
	case <-time.After(s.takes):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (f *fakePeer) runCommand(ctx context.Context, command proc.Command) (commandExit, error) {
	s := f.start(command.Args[len(command.Args)-1])
	if _, err := command.Stdout.WriteString(s.output); err != nil {
		return commandExit{}, err
	}
	if err := s.wait(ctx); err != nil {
		return commandExit{}, err
	}
	if s.exit != 0 {
		return commandExit{code: s.exit, failure: fmt.Errorf("exit status %d", s.exit)}, nil
	}
	return commandExit{}, nil
}

func (f *fakePeer) prepareAgent(o run.Options, earlierID string) (preparedAgent, error) {
	s := f.start(o.Prompt)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.agents = append(f.agents, o)
	f.resumed = append(f.resumed, earlierID)
	execute := func(ctx context.Context, onEvent func(event.Event)) *event.Result {
		onEvent(event.Event{Type: event.Cost, CostUSD: s.cost})
		result := &event.Result{Content: s.output, CostUSD: s.cost, StructuredOutput: json.RawMessage(s.verdict)}
		err := s.wait(ctx)
		if err == nil {
			err = s.failure
		}
		result.End(err)
		return result
	}
	return preparedAgent{sessionID: "session of " + strings.Fields(o.Prompt)[0], execute: execute}, nil
}

type silentNarrator struct{}

func (silentNarrator) Event(event.Event) string    { return "" }
func (silentNarrator) Result(*event.Result) string { return "" }

// world is a project with one pipeline, a store and a fake peer, on a clock that only sleeping moves.
type world struct {
	*testing.T
	*fakePeer
	env     run.Env
	file    string
	options Options
	events  []Event
}

func inWorld(t *testing.T, tasks string, test func(*world)) {
	t.Helper()
	project := t.TempDir()
	stored := home.Dir(t.TempDir())
	settings := &config.Config{Checkout: project, Home: stored, SessionsDir: stored.Sessions(), LogsDir: stored.Logs()}
	log := &fault.Log{Out: io.Discard}
	synctest.Test(t, func(t *testing.T) {
		w := &world{
			T:        t,
			fakePeer: &fakePeer{steps: map[string][]step{}},
			env:      run.Env{Dir: project, Config: settings, Store: session.Open(settings, log), Log: log},
			file:     filepath.Join(project, "pipeline.yaml"),
			options:  Options{Jobs: 8, NewNarrator: func() Narrator { return silentNarrator{} }},
		}
		w.writeTasks(tasks)
		test(w)
	})
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) writeTasks(tasks string) {
	w.must(os.WriteFile(w.file, []byte("tasks:\n"+tasks), 0o644))
}

func (w *world) open() (*Runner, error) {
	p, err := spec.Load(w.file, map[string]string{"goal": "the goal"}, w.env.Config, w.env.Log)
	w.must(err)
	return openWith(w.fakePeer, p, w.env, w.options)
}

// runUntil runs the pipeline, and wants it to end with code. "" stands for success.
func (w *world) runUntil(ctx context.Context, code fault.Code) *Result {
	w.Helper()
	w.fakePeer = &fakePeer{steps: w.steps, began: time.Now(), starts: map[string]time.Duration{}}
	w.events = nil
	runner, err := w.open()
	w.must(err)
	result, err := runner.Execute(ctx, func(e Event) { w.events = append(w.events, e) })
	if code == "" && err != nil || code != "" && !fault.Is(err, code) {
		w.Fatalf("the run ended with %v, want the code %q", err, code)
	}
	equal(w, result.Status, event.StatusOf(err))
	equal(w, w.stored(result.RunID).Status, result.Status)
	equal(w, w.stored(result.RunID).Tasks, result.Tasks)
	return result
}

func (w *world) passes() *Result {
	w.Helper()
	return w.runUntil(w.Context(), "")
}

func (w *world) fails(code fault.Code) *Result {
	w.Helper()
	return w.runUntil(w.Context(), code)
}

func (w *world) stored(id string) *Record {
	w.Helper()
	record, err := Find(w.env.Store, id, w.env.Log)
	w.must(err)
	return record
}

func (w *world) ran(want ...string) {
	w.Helper()
	equal(w, w.order, want)
}

func (w *world) hasStatuses(tasks []TaskState, want ...event.Status) {
	w.Helper()
	var got []event.Status
	for _, task := range tasks {
		got = append(got, task.Status)
	}
	equal(w, got, want)
}

func (w *world) contains(s string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(s, part) {
			w.Errorf("%q lacks %q", s, part)
		}
	}
}

func equal[T any](w *world, got, want T) {
	w.Helper()
	if !reflect.DeepEqual(got, want) {
		w.Errorf("got  %+v\nwant %+v", got, want)
	}
}
