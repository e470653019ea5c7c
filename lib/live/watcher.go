// Package live says what is running now, from the locks, event logs and questions of the runs.
package live

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/parked"
	"perclst/lib/session"
)

// keptEnded is how many of the runs that have ended a Watcher remembers.
const keptEnded = 10

// Kind tells sessions from pipeline runs.
type Kind string

// The kinds.
const (
	Session  Kind = "session"
	Pipeline Kind = "pipeline"
)

// Run is a session or a pipeline run at one moment.
type Run struct {
	ID            string       `json:"id"`
	Name          *string      `json:"name"`
	Kind          Kind         `json:"kind"`
	RunID         string       `json:"run_id,omitempty"` // of the pipeline that this session is an agent of
	Status        event.Status `json:"status"`
	StartedAt     time.Time    `json:"started_at"`
	ElapsedMS     int64        `json:"elapsed_ms"`
	CostUSD       float64      `json:"cost_usd"`
	ContextTokens int          `json:"context_window_tokens"`
	FilesChanged  int          `json:"files_changed"`
	Activity      string       `json:"activity"`
	QuestionID    string       `json:"question_id,omitempty"`
	WorkingDir    string       `json:"working_dir"`

	// Questions wait for an answer, the oldest first.
	Questions []parked.Question `json:"-"`
	// Recent is the last lines of its log.
	Recent [][]byte `json:"-"`
}

// ShortID is enough of the id to name the run.
func (r Run) ShortID() string { return r.ID[:min(8, len(r.ID))] }

// Title is what messages call the run.
func (r Run) Title() string {
	if r.Name != nil {
		return *r.Name
	}
	return r.ShortID()
}

// Ended reports whether the run is over.
func (r Run) Ended() bool { return r.Status != event.Active && r.Status != event.Waiting }

// Watcher looks at all runs. Each look reads only what is new since the last.
type Watcher struct {
	store     *session.Store
	log       *fault.Log
	followers map[string]*follower
}

// NewWatcher returns a Watcher that has not looked yet.
func NewWatcher(store *session.Store, log *fault.Log) *Watcher {
	return &Watcher{store: store, log: log, followers: map[string]*follower{}}
}

// Look returns what is running, oldest first, with a pipeline's agents after it.
// Last come the latest runs that have ended since an earlier Look found them.
func (w *Watcher) Look() ([]Run, error) {
	ids, err := disk.Names(w.store.Home.Running())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids = slices.AppendSeq(ids, maps.Keys(w.followers))
	slices.Sort(ids)
	ids = slices.Compact(ids)

	followers := make([]*follower, len(ids))
	var readers errgroup.Group
	readers.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		readers.Go(func() (err error) {
			defer func() { // a panic here would end the program past whatever gives its terminal back
				if cause := recover(); cause != nil {
					err = fault.Errorf(fault.Internal, "internal error: %v", cause).WithHint(string(debug.Stack()))
				}
			}()
			followers[i], err = w.follow(id, w.followers[id])
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	running, ended := arrange(slices.DeleteFunc(followers, func(f *follower) bool { return f == nil }))
	questions := parked.Desk{Home: w.store.Home}.List()
	clear(w.followers)
	var runs []Run
	for _, f := range slices.Concat(running, ended) {
		w.followers[f.run.ID] = f
		runs = append(runs, f.describe(questions))
	}
	return runs, nil
}

// arrange ties agents to their pipelines, and sorts. An agent that has ended shows only in its pipeline's output.
func arrange(all []*follower) (running, ended []*follower) {
	slices.SortStableFunc(all, func(a, b *follower) int {
		return cmp.Or(a.run.StartedAt.Compare(b.run.StartedAt), cmp.Compare(a.holder.PID, b.holder.PID))
	})
	pipelines := map[int]*follower{} // by process, which also holds the locks of its agents
	for _, f := range all {
		f.agents = nil
		if f.run.Kind == Pipeline && f.endedAt.IsZero() {
			pipelines[f.holder.PID] = f
		}
	}
	var leaders []*follower
	for _, f := range all {
		pipeline := pipelines[f.holder.PID]
		switch {
		case f.run.Kind == Session && pipeline != nil:
			f.run.RunID = pipeline.run.ID
			if f.endedAt.IsZero() {
				pipeline.agents = append(pipeline.agents, f)
			}
		case f.endedAt.IsZero():
			leaders = append(leaders, f)
		case f.run.RunID == "":
			ended = append(ended, f)
		}
	}
	for _, f := range leaders {
		running = append(append(running, f), f.agents...)
	}
	slices.SortStableFunc(ended, func(a, b *follower) int { return b.endedAt.Compare(a.endedAt) })
	return running, ended[:min(len(ended), keptEnded)]
}
