package main

import "perclst/lib/run"

type detachFlag struct {
	Detach bool `short:"d" long:"detach" description:"print the id and return, leaving it to run"`
}

func (f *detachFlag) detaches() bool { return f.Detach }

// letGo prints the id of a detached run, and lets the process that the user started exit.
func (a *app) letGo(id string, described any) {
	target := run.TargetOf(a.Store, id)
	if err := target.MarkUnwaited(); err != nil {
		a.Log.Warn("not_marked", "once %s has ended, wait will find it only by its id: %v", id, err)
	}
	if err := a.report(described, "%s", id); err != nil {
		a.Log.Warn("not_printed", "%s is running, but its id could not be printed: %v", id, err)
	}
	a.Log.Plain = false
	a.launcher.Release(target)
}
