package main

import (
	"strings"

	"perclst/lib/cli"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/spawn"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// snapshotsOf returns the snapshots of the turns from oldest down to newest, by index. One that used tools must have its own.
func (a *app) snapshotsOf(r *session.Record, tree *transcript.Tree, oldest, newest int) (*snapshot.Store, []snapshot.Turn, error) {
	missing := func(index int) error {
		return cli.Errorf(cli.SnapshotNotFound, "turn %d of session %q has no snapshot of the files", index, r.Title()).
			WithHint(`perclst takes them in a git work tree, for the prompts that it runs outside a pipeline's worktrees, unless "snapshots" is false`)
	}
	store := snapshot.Open(a.Store.Home, r.Family(), r.WorkingDir)
	if store == nil {
		return nil, nil, missing(oldest)
	}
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

// undone is what putting files back did.
type undone struct {
	Files       []snapshot.Change `json:"files"`
	UndoCommand string            `json:"undo_command,omitempty"`
}

// plan returns nil, having printed it, for a dry run.
func (f undoFlags) plan(a *app, store *snapshot.Store, turns []snapshot.Turn) (*snapshot.Undo, error) {
	ctx, _ := cli.Interruptible() // from here on Ctrl-C stops git, and cannot leave half of the files put back
	undo, err := store.Until(ctx).PlanUndo(turns)
	if err != nil {
		return nil, err
	}
	switch a.warnLarge(undo.Large); {
	case f.DryRun && a.json:
		return nil, a.print(undone{Files: undo.Files})
	case f.DryRun:
		return nil, table(a, undo.Files, []string{"FILE", "WAS", ""}, func(c snapshot.Change) []string {
			return []string{c.Path, c.Status, map[bool]string{true: "changed since"}[c.Conflict]}
		})
	case !f.Force && undo.Conflicts() != nil:
		return nil, undo.Conflicts()
	}
	return undo, nil
}

func (a *app) apply(undo *snapshot.Undo) (*undone, error) {
	done := &undone{Files: undo.Files}
	if len(undo.Files) == 0 {
		a.Log.Notice("files_restored", "No file had to be put back.")
		return done, nil
	}
	id, err := undo.Apply()
	done.UndoCommand = "perclst restore --files " + id
	if err == nil {
		a.Log.Notice("files_restored", "Put back %s. To undo that: %s", text.Count(len(undo.Files), "file"), done.UndoCommand)
	} else if id != "" {
		err = cli.AsError(err).WithHint("some files may have been put back; to undo that: " + done.UndoCommand)
	}
	return done, err
}
