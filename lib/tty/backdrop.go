package tty

import (
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// backdropPath is named after the shell's job, which a live view shares with the questions of its own agents.
func backdropPath() (string, error) {
	home, err := home.Find()
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s/backdrop-%d", home.Scratch(), unix.Getpgrp()), nil
}

// KeepBackdrop has this job's questions, which erase its live view, show the text of draw above them, until stop.
// If that cannot be arranged, they are asked without it.
func KeepBackdrop(draw func() string) (stop func()) {
	path, err := backdropPath()
	if err != nil {
		return func() {}
	}
	claim, err := disk.Acquire(path + ".lock")
	if err != nil {
		return func() {}
	}
	stopped := make(chan struct{})
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for kept := ""; ; {
			if drawn := draw(); drawn != kept && disk.WriteFile(path, []byte(drawn)) == nil {
				kept = drawn
			}
			select {
			case <-stopped:
				return
			case <-time.After(100 * time.Millisecond):
			}
		}
	})
	return func() {
		close(stopped)
		keeper.Wait()
		_, _ = disk.Remove(path, path+".lock") // they count only while the lock is held
		claim.Release()
	}
}

// Backdrop returns what to show above a question, or "".
func Backdrop() string {
	path, err := backdropPath()
	if err != nil || disk.HolderOf(path+".lock") == nil {
		return ""
	}
	kept, _ := os.ReadFile(path) // it may not be drawn yet
	return string(kept)
}
