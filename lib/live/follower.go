package live

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perclst/lib/claude"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/parked"
	"perclst/lib/pipeline/engine"
	"perclst/lib/run"
	"perclst/lib/text"
)

// follower keeps up with the log of one run.
type follower struct {
	run             Run // what does not change as it goes
	claudeSessionID string
	holder          disk.Holder
	agents          []*follower // of a pipeline

	reader   *run.Reader
	logPath  string
	logFile  os.FileInfo // as it was when last read
	progress *progress
	endedAt  time.Time
}

// follow brings known up to date, or replaces it if another run has begun. It returns nil if there is no run to show.
func (w *Watcher) follow(id string, known *follower) (*follower, error) {
	holder := w.store.Holder(id)
	logFile, err := os.Stat(w.store.EventLog(id))
	hasLog := err == nil // otherwise the next run is beginning, or the session was purged
	if known != nil && hasLog && known.reads(logFile) {
		if !known.endedAt.IsZero() || holder != nil && logFile.Size() == known.logFile.Size() {
			return known, nil
		}
		return known, known.catchUp(logFile)
	}
	if known != nil {
		known.reader.Close()
	}
	if holder == nil || !hasLog {
		return nil, nil
	}
	f := w.identify(id, *holder)
	if f == nil {
		return nil, nil
	}
	f.reader, err = run.TargetOf(w.store, id).Open(&fault.Log{Out: io.Discard}) // its warnings are for logs and wait
	if fault.Is(err, fault.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return f, f.catchUp(logFile)
}

// reads reports whether this is the log of the same run. A file that is closed may have passed its number on.
func (f *follower) reads(logFile os.FileInfo) bool {
	unchanged := logFile.ModTime().Equal(f.logFile.ModTime())
	return os.SameFile(logFile, f.logFile) && (f.endedAt.IsZero() || unchanged)
}

// identify returns nil if the lock is held for something else than a run, such as a merge.
func (w *Watcher) identify(id string, holder disk.Holder) *follower {
	f := &follower{run: Run{ID: id, StartedAt: holder.Since.UTC()}, holder: holder, progress: newProgress()}
	f.logPath = w.store.EventLog(id)
	if record, err := w.store.Get(id); err == nil {
		if !record.Running() {
			return nil
		}
		f.run.Kind = Session
		f.run.Name = text.OrNull(record.Name)
		f.run.WorkingDir = w.store.AgentDir(record)
		f.claudeSessionID = record.ClaudeSessionID
		return f
	}
	record, err := engine.Find(w.store, id, w.log)
	if err != nil {
		return nil
	}
	f.run.Kind = Pipeline
	f.run.Name = text.OrNull(filepath.Base(record.File))
	f.run.WorkingDir = record.Dir
	for _, task := range record.Tasks { // a continued run's log lacks the tasks that were done before
		f.progress.costs[task.ID] = task.CostUSD
	}
	return f
}

func (f *follower) catchUp(logFile os.FileInfo) error {
	f.logFile = logFile
	ended, err := f.reader.CatchUp(func(line []byte) error {
		f.progress.add(line)
		return nil
	})
	if ended {
		f.endedAt = time.Now()
		f.reader.Close()
		if final, err := os.Stat(f.logPath); err == nil { // it may have grown while it was read
			f.logFile = final
		}
	}
	return err
}

func (f *follower) describe(waiting []parked.Question) Run {
	r, p := f.run, f.progress
	r.CostUSD = p.cost()
	r.FilesChanged = f.filesChanged()
	r.Recent = slices.Clone(p.recent)
	if r.Kind == Session {
		r.ContextTokens = p.contextTokens
	}
	if !f.endedAt.IsZero() {
		r.ElapsedMS = f.endedAt.Sub(r.StartedAt).Milliseconds()
		r.Status, r.Activity = p.ending()
		return r
	}
	r.ElapsedMS = time.Since(r.StartedAt).Milliseconds()
	r.Status, r.Activity = p.state()
	for _, q := range waiting {
		if f.asks(q) {
			r.Questions = append(r.Questions, q)
		}
	}
	if r.Questions != nil {
		first := r.Questions[0]
		r.Status = event.Waiting
		r.QuestionID = first.ID
		r.Activity = "asks: " + text.Head(claude.ToolLabel(first.ToolName, first.Input), maxActivity)
	}
	return r
}

func (f *follower) asks(q parked.Question) bool {
	if q.InboxID == f.run.ID || f.run.Kind == Session && q.ClaudeSessionID == f.claudeSessionID {
		return true
	}
	return slices.ContainsFunc(f.agents, func(agent *follower) bool { return agent.asks(q) })
}

// filesChanged is a lower bound. A pipeline's log lacks the counts of its agents.
func (f *follower) filesChanged() int {
	counted := f.progress.countedFiles
	for _, agent := range f.agents {
		counted += agent.progress.countedFiles
	}
	return max(counted, len(f.progress.files))
}
