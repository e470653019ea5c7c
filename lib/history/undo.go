package history

import (
	"context"

	"perclst/lib/fault"
	"perclst/lib/snapshot"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

// UndoOptions say how files are put back.
type UndoOptions struct {
	// DryRun only lists the files.
	DryRun bool
	// Force also replaces what someone else has changed.
	Force bool
}

// Undone is the files that were put back. Each status is what had happened to the file, which is now reversed.
type Undone struct {
	Files       []workspace.File `json:"files"`
	UndoCommand string           `json:"undo_command,omitempty"`
}

// RestoreFiles gives back what the write with this undo id replaced.
func (h History) RestoreFiles(ctx context.Context, id string, options UndoOptions) (*Undone, error) {
	change, err := workspace.Undoing(h.Store.Home, id)
	if fault.Is(err, fault.SnapshotNotFound) {
		return h.restoreSnapshot(ctx, id, options)
	}
	if err != nil {
		return nil, err
	}
	return h.putBack(ctx, change, options)
}

// restoreSnapshot is RestoreFiles for an undo that is stored among the snapshots.
func (h History) restoreSnapshot(ctx context.Context, id string, options UndoOptions) (*Undone, error) {
	effect, err := snapshot.SavedChange(ctx, h.Store.Home, id)
	if err != nil {
		return nil, err
	}
	defer effect.Close()
	change, err := h.reversal(ctx, effect, "restore "+id)
	if err != nil {
		return nil, err
	}
	return h.putBack(ctx, change, options)
}

// WarnOfInterruptedWrites names the undo of each write that never ended. A killed command could not print it.
func (h History) WarnOfInterruptedWrites() error {
	writes, err := workspace.UnfinishedWrites(h.Store.Home)
	if err != nil {
		return err
	}
	for _, write := range writes {
		h.warnInterrupted(write.ID, write.Root)
	}
	return nil
}

func (h History) warnInterrupted(id, tree string) {
	h.Log.Warn("interrupted_write", "a write to %s was interrupted; to undo it: %s", tree, workspace.UndoCommand(id))
}

// reversal returns the change that takes back effect, and warns of what it leaves out. key names the job.
func (h History) reversal(ctx context.Context, effect *snapshot.Effect, key string) (workspace.Change, error) {
	edits, err := effect.Reversed(ctx)
	if err != nil {
		return workspace.Change{}, err
	}
	h.warnLarge(effect)
	if len(effect.MovedIn) > 0 {
		h.Log.Warn("moved_files",
			"these may be the only copies of ignored files, and stay where they are: %s", names(effect.MovedIn))
	}
	return workspace.Change{Root: effect.Root, Key: key, Edits: edits, Open: effect.Open}, nil
}

func (h History) putBack(ctx context.Context, change workspace.Change, options UndoOptions) (*Undone, error) {
	write, err := h.plan(ctx, change, options)
	if err != nil {
		return nil, err
	}
	if options.DryRun {
		return undoneBy(write), nil
	}
	return h.apply(write)
}

// plan compares a change with the disk. A conflict is an error, except in a dry run.
func (h History) plan(ctx context.Context, change workspace.Change, options UndoOptions) (*workspace.Write, error) {
	change.Force = options.Force
	write, err := workspace.Plan(h.Store.Home, change)
	if err != nil {
		return nil, err
	}
	if ctx.Err() != nil { // this is the last moment at which Ctrl-C counts, so that it never leaves half a write
		return nil, context.Cause(ctx)
	}
	conflicts := write.Conflicts()
	switch {
	case conflicts == nil, options.DryRun:
		return write, nil
	case write.Forceable():
		return nil, fault.AsError(conflicts).WithHint("--force overwrites them, and saves what it replaces")
	}
	return nil, conflicts
}

// apply puts the files back, and says how to undo that.
func (h History) apply(write *workspace.Write) (*Undone, error) {
	id, err := write.Apply()
	if err != nil {
		return nil, err
	}
	for _, interrupted := range write.Interrupted {
		h.warnInterrupted(interrupted, "this work tree")
	}
	undone := undoneBy(write)
	if id == "" {
		h.Log.Notice("files_restored", "No file had to be put back.")
		return undone, nil
	}
	undone.UndoCommand = workspace.UndoCommand(id)
	outcome := "Put back " + text.Count(len(undone.Files), "file")
	if len(undone.Files) == 0 {
		outcome = "The files were already put back"
	}
	h.Log.Notice("files_restored", "%s. To undo that: %s", outcome, undone.UndoCommand)
	return undone, nil
}

func undoneBy(write *workspace.Write) *Undone {
	opposite := map[string]string{"added": "deleted", "deleted": "added", "modified": "modified"}
	undone := &Undone{Files: []workspace.File{}}
	for _, file := range write.Files {
		file.Status = opposite[file.Status]
		undone.Files = append(undone.Files, file)
	}
	return undone
}
