package run

import (
	"context"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/git"
	"perclst/lib/snapshot"
	"perclst/lib/text"
)

// snapshots takes the state of the files around one prompt. A failure is only a warning: the prompt matters more.
type snapshots struct {
	log      *cli.Log
	promptID string
	store    *snapshot.Store // nil if there are none
	leave    func() (shared bool)
	turn     snapshot.Turn
	taken    chan struct{} // closes when the first is done
}

// startSnapshot works while claude starts.
func (r *Run) startSnapshot(ctx context.Context) *snapshots {
	s := &snapshots{log: r.env.Log, promptID: r.Request.PromptID, taken: make(chan struct{})}
	if r.env.Config.Snapshots && r.Request.Cwd == disk.Real(r.Record.WorkingDir) { // a pipeline's worktree will be gone
		s.store = snapshot.Open(r.env.Store.Home, r.Record.Family(), r.Request.Cwd)
	}
	go func() {
		defer close(s.taken)
		if s.store != nil {
			s.leave, _ = s.store.Enter() // if it cannot be written, neither can the snapshot
		}
		s.take(ctx, &s.turn.Before)
	}()
	return s
}

func (s *snapshots) take(ctx context.Context, state *snapshot.State, pauses ...snapshot.Pause) {
	if s.store == nil {
		return
	}
	var err error
	if state.Tree == "" {
		*state, err = s.store.Until(ctx).Take(pauses...)
	}
	if err == nil {
		err = s.store.Save(s.promptID, s.turn)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		s.store = nil
		if s.turn.Before.Tree != "" { // otherwise the prompt is never sent
			s.log.Warn("snapshot_cut_short", "git was too slow to record the files after this turn; rewinding them needs --force")
		}
	case err != nil:
		s.store = nil
		s.log.Warn("no_snapshot", "this turn's changes to files cannot be rewound: %v", err)
	case state.Large != nil:
		s.log.Warn("large_files", "files over %s cannot be rewound: %s", text.Bytes(snapshot.MaxFile), text.Head(strings.Join(state.Large, ", "), 500))
	}
}

// finish need not look again if the agent used no tool.
func (s *snapshots) finish(ctx context.Context, usedTools bool, pauses []snapshot.Pause) {
	if <-s.taken; !usedTools {
		s.turn.After = s.turn.Before
	}
	if s.leave != nil {
		s.turn.Shared = s.leave()
	}
	ctx, cancel := git.Linger(ctx)
	defer cancel()
	s.take(ctx, &s.turn.After, pauses...)
	if s.store != nil {
		s.store.Record(s.turn)
	}
}
