package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// lockUse locks the file that all users of a sandbox share, in one of flock's modes.
// It is beside the sandbox's folder, so that it outlives its removal.
func lockUse(own string, mode int) (*os.File, error) {
	file, err := disk.Open(own+".use", os.O_RDWR|os.O_CREATE)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), mode); err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// leave ends this use. The last to leave removes the placeholders of commands that were killed.
func (p *Policy) leave() {
	if p.use == nil {
		return
	}
	if p.release != nil {
		p.release()
	}
	p.use.Close()
	p.use = nil
	p.tidy()
}

// Tidy removes the placeholders that a killed run left in dir, unless its sandbox is in use.
func Tidy(store home.Dir, dir string) {
	if !disk.Exists(store.Sandboxes()) {
		return
	}
	if p, err := New(store, dir, Grants{}); err == nil && disk.Exists(p.Own) { // else there was no sandbox here
		p.tidy()
	}
}

func (p *Policy) tidy() {
	alone, err := lockUse(p.Own, syscall.LOCK_EX|syscall.LOCK_NB)
	if err != nil {
		return
	}
	defer alone.Close()
	p.removePlaceholders()
}

// RemoveUnused removes the folders of the sandboxes that nothing has run in for age, and returns the bytes freed.
// One whose worktree still exists is kept, since it may hold the agent's stashes and staged changes.
func RemoveUnused(store home.Dir, age time.Duration) (freed int64, err error) {
	names, _ := disk.Names(store.Sandboxes()) // absent until the first
	var failures []error
	for _, name := range names {
		if workspace, err := os.ReadFile(filepath.Join(store.Sandboxes(), name, workspaceNote)); err == nil {
			Tidy(store, string(workspace))
		}
		size, err := removeUnused(filepath.Join(store.Sandboxes(), name), age)
		freed += size
		failures = append(failures, err)
	}
	return freed, errors.Join(failures...)
}

func removeUnused(own string, age time.Duration) (int64, error) {
	note := filepath.Join(own, workspaceNote)
	info, err := os.Stat(note)
	if err != nil || time.Since(info.ModTime()) < age {
		return 0, nil
	}
	alone, err := lockUse(own, syscall.LOCK_EX|syscall.LOCK_NB)
	if errors.Is(err, syscall.EWOULDBLOCK) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	defer alone.Close()
	workspace, err := os.ReadFile(note)
	if err != nil {
		return 0, err
	}
	if disk.Exists(filepath.Join(own, sharedCommit)) && disk.Exists(string(workspace)) {
		return 0, nil
	}
	// Go makes the folders of its modules read-only. If this fails, so does the removal.
	_ = filepath.WalkDir(own, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, disk.DirMode)
		}
		return nil
	})
	return disk.Remove(own)
}
