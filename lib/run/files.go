package run

import (
	"context"
	"strings"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/snapshot"
	"perclst/lib/text"
)

// snapshots takes the state of the files around one prompt. A failure is only a warning: the prompt matters more.
type snapshots struct {
	log       *fault.Log
	recorder  *snapshot.Recorder // nil if there are none
	taken     chan struct{}      // closes when the first is done
	stopCount func()             // set with recorder
}

// startSnapshot works while claude starts.
func (r *Job) startSnapshot(ctx context.Context, promptID string, count *fileCount) *snapshots {
	s := &snapshots{log: r.env.Log, taken: make(chan struct{})}
	inWorktree := r.Request.Cwd != disk.Real(r.env.Store.AgentDir(r.Record)) // a pipeline's, which will be gone
	if !r.env.Config.Snapshots || inWorktree {
		close(s.taken)
		return s
	}
	store := snapshot.Open(r.env.Store.Home, r.Record.Family())
	dir := r.Request.Cwd
	go func() {
		defer close(s.taken)
		var err error
		s.recorder, err = store.Begin(ctx, promptID, dir, r.env.Store.Dir, r.env.Store.Logs)
		if err != nil && ctx.Err() == nil { // otherwise the prompt is never sent
			s.warnNone(err)
		}
		if s.recorder != nil {
			s.stopCount = count.follow(ctx, s.recorder)
		}
	}()
	return s
}

func (s *snapshots) warnNone(err error) {
	s.log.Warn("no_snapshot", "this turn's changes to files cannot be rewound: %v", err)
}

func (s *snapshots) finish(ctx context.Context, usedTools bool, pauses []snapshot.Pause) {
	<-s.taken
	if s.recorder == nil {
		return
	}
	s.stopCount()
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	large, err := s.recorder.End(ctx, usedTools, pauses)
	switch {
	case err != nil && ctx.Err() != nil:
		s.log.Warn("snapshot_cut_short",
			"git was too slow to record the files after this turn; rewinding them needs --force")
	case err != nil:
		s.warnNone(err)
	case large != nil:
		names := text.Head(strings.Join(large, ", "), 500)
		s.log.Warn("large_files", "files over %s cannot be rewound: %s", text.Bytes(snapshot.MaxFile), names)
	}
}

// cover adds a prompt that perclst-spawn sent to the turns that the snapshot covers.
func (s *snapshots) cover(promptID string) {
	<-s.taken
	if s.recorder == nil {
		return
	}
	if err := s.recorder.Cover(promptID); err != nil {
		s.warnNone(err)
	}
}
