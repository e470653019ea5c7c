package main

import (
	"context"
	"strings"

	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/spawn"
	"perclst/lib/text"
	"perclst/lib/transcript"
	"perclst/lib/workspace"
)

// snapshotsOf returns the snapshots of the turns from oldest down to newest, by index. One that used tools must have its own.
func (a *app) snapshotsOf(r *session.Record, tree *transcript.Tree, oldest, newest int) (*snapshot.Store, []snapshot.Turn, error) {
	missing := func(index int) error {
		return fault.Errorf(fault.SnapshotNotFound, "turn %d of session %q has no snapshot of the files", index, r.Title()).
			WithHint(`perclst takes them in a git work tree, for the prompts that it runs outside a pipeline's worktrees, unless "snapshots" is false`)
	}
	store := snapshot.Open(a.Store.Home, r.Family())
	var turns []snapshot.Turn
	lastPrompt := ""
	for index := oldest; index >= newest; index-- {
		turn, err := tree.Turn(index, transcript.PromptOnly)
		if err != nil {
			return nil, nil, err
		}
		files, found := store.Load(turn.PromptID)
		switch {
		case found:
			turns, lastPrompt = append(turns, files), turn.PromptID
		case lastPrompt != "" && spawn.FollowUpID(turn.PromptID, 0) == lastPrompt: // that snapshot covers it
		case tree.UsesTools(index):
			return nil, nil, missing(index)
		}
	}
	if turns == nil && oldest >= newest {
		return nil, nil, missing(oldest)
	}
	return store, turns, nil
}

func (a *app) warnLarge(large []string) {
	if large != nil {
		a.Log.Warn("large_files", "files over %s are left out: %s", text.Bytes(snapshot.MaxFile), text.Head(strings.Join(large, ", "), 500))
	}
}

// undoFlags are those of the commands that put files back.
type undoFlags struct {
	DryRun bool `long:"dry-run" description:"with --files, list them and change nothing"`
	Force  bool `long:"force" description:"with --files, also overwrite what someone else has changed"`
}

// planReversal checks the change that takes back effect, as planUndo does. key names the job.
func (f undoFlags) planReversal(ctx context.Context, a *app, effect *snapshot.Effect, key string) (*workspace.Write, error) {
	edits, err := effect.Reversed(ctx)
	if err != nil {
		return nil, err
	}
	a.warnLarge(effect.Large)
	if len(effect.MovedIn) > 0 {
		names := text.Head(strings.Join(effect.MovedIn, ", "), 500)
		a.Log.Warn("moved_files", "these may be the only copies of ignored files, and stay where they are: %s", names)
	}
	return f.planUndo(a, workspace.Change{Root: effect.Root, Key: key, Edits: edits, Open: effect.Open})
}
