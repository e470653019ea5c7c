package workspace

import (
	"context"
	"errors"
	"time"

	"perclst/lib/content"
	"perclst/lib/git"
)

// SetUp calls setup unless it has succeeded since the folder was made. A nil setup has nothing to do.
func (w *Worktree) SetUp(ctx context.Context, setup func() error) error {
	if !w.record.AwaitsSetup {
		return nil
	}
	if setup != nil {
		if err := w.runSetup(ctx, setup); err != nil {
			return err
		}
		w.record.MadeAt = time.Now().UTC() // the ignored files that it wrote are nobody's work
	}
	w.record.AwaitsSetup = false
	return w.writeRecord()
}

// runSetup makes what setup writes part of the base. Where there is work already it cannot, or that work would
// become part of the base too, and no merge would bring it back.
func (w *Worktree) runSetup(ctx context.Context, setup func() error) error {
	store, err := content.Open(w.home, w.Checkout)
	if err != nil {
		return err
	}
	defer store.Close()
	before, err := w.inspect(ctx, store)
	if err != nil {
		return err
	}
	setupErr := setup()
	if len(before.edits) > 0 || len(before.pulled) > 0 || len(w.record.Earlier) > 0 || len(before.extras.Files) > 0 {
		return setupErr
	}
	ctx, stop := git.Linger(ctx)
	defer stop()
	return errors.Join(setupErr, w.renewBase(ctx, store))
}

func (w *Worktree) renewBase(ctx context.Context, store *content.Store) error {
	base, err := store.Capture(ctx, w.Dir, content.Options{})
	if err != nil {
		return err
	}
	if err := w.hold(store, savedWork{Work: base}); err != nil {
		return err
	}
	w.record.Base = content.State{ID: base.ID}
	w.record.Work = w.record.Base
	return w.writeRecord()
}
