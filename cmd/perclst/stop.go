package main

import (
	"syscall"
	"time"

	"perclst/lib/fault"
	"perclst/lib/proc"
)

type stopCommand struct{ output }

type stopped struct {
	ID         string `json:"id"`
	WasRunning bool   `json:"was_running"`
}

func (c *stopCommand) run(a *app, args []string) error {
	ids, err := a.runsOf(args)
	if err != nil {
		return err
	}
	var all []stopped
	for _, id := range ids {
		holder := a.Store.Holder(id)
		if all = append(all, stopped{id, holder != nil}); holder != nil {
			_ = syscall.Kill(holder.PID, syscall.SIGTERM) // if it fails, the run is still there below
			_ = syscall.Kill(holder.PID, syscall.SIGCONT)
		}
	}
	deadline := time.Now().Add(10 * proc.Grace)
	for _, id := range ids {
		for holder := a.Store.Holder(id); holder != nil; holder = a.Store.Holder(id) {
			if time.Sleep(pollTime); time.Now().After(deadline) {
				return fault.Errorf(fault.SessionBusy, "%s is still running (%v)", id, holder)
			}
		}
	}
	return table(a, all, []string{"ID", ""}, func(s stopped) []string {
		return []string{s.ID, map[bool]string{true: "stopped", false: "was not running"}[s.WasRunning]}
	})
}
