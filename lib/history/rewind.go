package history

import (
	"context"
	"errors"
	"fmt"

	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/workspace"
)

// RewindOptions say how far a rewind goes.
type RewindOptions struct {
	// Drop is how many of the newest turns the new session lacks.
	Drop int
	Name string
	// Files also undoes what those turns changed in the files, as Undo says.
	Files bool
	Undo  UndoOptions
}

// Rewound is what a rewind did.
type Rewound struct {
	// Session is nil for a dry run.
	Session *session.Record
	// Undone is nil if the files were not asked for.
	Undone *Undone
}

// Rewind makes a new session of parent's older turns. If the files cannot be put back, it leaves none.
func (h History) Rewind(ctx context.Context, parent *session.Record, options RewindOptions) (Rewound, error) {
	if options.Files {
		return h.rewindWithFiles(ctx, parent, options)
	}
	record, err := h.derive(ctx, parent, options)
	return Rewound{Session: record}, err
}

// derive makes the new session, which never shares its parent's worktree.
func (h History) derive(ctx context.Context, parent *session.Record, options RewindOptions) (*session.Record, error) {
	if parent.HasWorktree() {
		return h.Store.RewindInWorktree(ctx, parent, options.Drop, options.Name)
	}
	return h.Store.Rewind(parent, options.Drop, options.Name)
}

func (h History) rewindWithFiles(ctx context.Context, parent *session.Record, options RewindOptions) (Rewound, error) {
	claim, err := h.Store.Claim(parent) // its agent must not be writing them
	if err != nil {
		return Rewound{}, err
	}
	defer claim.Release()
	if parent.HasWorktree() {
		if err := h.Store.ResumeWorktree(ctx, parent); err != nil {
			return Rewound{}, err
		}
	}
	effect, err := h.effectOfDropped(ctx, parent, options.Drop)
	if err != nil {
		return Rewound{}, err
	}
	defer effect.Close()
	change, err := h.reversal(ctx, effect, fmt.Sprint("rewind ", parent.ID, " ", options.Drop))
	if err != nil {
		return Rewound{}, err
	}
	write, err := h.plan(ctx, change, options.Undo)
	if err != nil {
		return Rewound{}, err
	}
	if options.Undo.DryRun {
		return Rewound{Undone: undoneBy(write)}, nil
	}
	record, err := h.derive(ctx, parent, options)
	if err != nil {
		return Rewound{}, err
	}
	var undone *Undone
	if record.HasWorktree() {
		undone, err = h.putBackInCopy(ctx, record, change, options.Undo)
	} else {
		undone, err = h.apply(write)
	}
	if err != nil {
		return Rewound{}, errors.Join(err, h.Store.Abandon(record))
	}
	return Rewound{Session: record, Undone: undone}, nil
}

// putBackInCopy makes a change that was planned for the parent's worktree in the new session's copy of it.
func (h History) putBackInCopy(
	ctx context.Context, record *session.Record, change workspace.Change, options UndoOptions,
) (*Undone, error) {
	tree, err := h.Store.OpenWorktree(record)
	if err != nil {
		return nil, err
	}
	change.Root = tree.Dir
	undone, err := h.putBack(ctx, change, options)
	if err != nil {
		return nil, err
	}
	return undone, tree.Save(context.WithoutCancel(ctx))
}

func (h History) effectOfDropped(ctx context.Context, parent *session.Record, drop int) (*snapshot.Effect, error) {
	file, err := h.Store.OpenTranscript(parent)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tree, err := file.Tree()
	if err != nil {
		return nil, err
	}
	if err := tree.CheckDrop(drop); err != nil {
		return nil, err
	}
	return h.effectOf(ctx, parent, tree, drop-1, 0)
}
