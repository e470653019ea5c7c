package run

import (
	"strings"
	"time"

	"perclst/lib/cli"
	"perclst/lib/disk"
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

// headStart lets claude be launched before git takes the cores. Its start-up then hides all of git's time.
const headStart = 10 * time.Millisecond

// startSnapshot works while claude starts.
func (r *Run) startSnapshot() *snapshots {
	s := &snapshots{log: r.env.Log, promptID: r.Request.PromptID, taken: make(chan struct{})}
	if r.env.Config.Snapshots && r.Request.Cwd == disk.Real(r.Record.WorkingDir) { // a pipeline's worktree will be gone
		s.store = snapshot.Open(r.env.Store.Home, r.Record.Family(), r.Request.Cwd)
	}
	go func() {
		defer close(s.taken)
		if s.store != nil {
			s.leave, _ = s.store.Enter() // if it cannot be written, neither can the snapshot
			time.Sleep(headStart)
		}
		s.take(&s.turn.Before)
	}()
	return s
}

func (s *snapshots) take(state *snapshot.State, pauses ...snapshot.Pause) {
	if s.store == nil {
		return
	}
	var err error
	if state.Tree == "" {
		*state, err = s.store.Take(pauses...)
	}
	if err == nil {
		err = s.store.Save(s.promptID, s.turn)
	}
	if err != nil {
		s.store = nil
		s.log.Warn("no_snapshot", "this turn's changes to files cannot be rewound: %v", err)
	} else if state.Large != nil {
		s.log.Warn("large_files", "files over %s cannot be rewound: %s", text.Bytes(snapshot.MaxFile), text.Head(strings.Join(state.Large, ", "), 500))
	}
}

// finish need not look again if the agent used no tool.
func (s *snapshots) finish(usedTools bool, pauses []snapshot.Pause) {
	if <-s.taken; !usedTools {
		s.turn.After = s.turn.Before
	}
	if s.leave != nil {
		s.turn.Shared = s.leave()
	}
	if s.take(&s.turn.After, pauses...); s.store != nil {
		s.store.Record(s.turn)
	}
}
