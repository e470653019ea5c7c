package engine

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/workspace"
)

// Collect removes the state and logs of runs that have not changed for age. It spares one that still has worktrees.
func Collect(store *session.Store, age time.Duration, log *fault.Log) (freed int64, err error) {
	var failures []error
	for _, record := range Runs(store, "", log) {
		size, err := collectRun(store, record, age)
		freed += size
		failures = append(failures, err)
	}
	return freed, errors.Join(failures...)
}

func collectRun(store *session.Store, record *Record, age time.Duration) (freed int64, err error) {
	if record.Status == event.Active {
		return 0, nil
	}
	if err := removeAbandonedWorktrees(store, record, age); err != nil {
		return 0, err
	}
	stored := folderOf(store, record.ID)
	info, err := os.Stat(stored.journal())
	isOld := err == nil && time.Since(info.ModTime()) >= age
	if !isOld || hasWorktrees(store, record.ID) {
		return 0, nil
	}
	return disk.Remove(store.RunDir(record.ID), store.ClaimPath(record.ID), string(stored))
}

// removeAbandonedWorktrees removes the old worktrees of a run that no command will continue, as after --fresh.
func removeAbandonedWorktrees(store *session.Store, record *Record, age time.Duration) error {
	if !hasWorktrees(store, record.ID) {
		return nil
	}
	isLast, err := isLastRun(store, record.ID)
	if err != nil {
		return err
	}
	if isLast && record.Status != event.Completed {
		return nil
	}
	return workspace.RemoveAbandoned(context.Background(), store.Home, worktreesDir(store, record.ID), age)
}

// isLastRun reports whether any pipeline's pointer leads to this run.
func isLastRun(store *session.Store, id string) (bool, error) {
	entries, err := os.ReadDir(store.Home.Runs())
	if err != nil {
		return false, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != pointerSuffix {
			continue
		}
		last, err := os.ReadFile(filepath.Join(store.Home.Runs(), entry.Name()))
		if err != nil {
			return false, err
		}
		if string(last) == id {
			return true, nil
		}
	}
	return false, nil
}
