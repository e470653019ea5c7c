package proc

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

func keeperPath() string { return Self() }

// adoptsOrphans is false because macOS gives every orphan to launchd. A keeper must see each session as it is founded.
const adoptsOrphans = false

func becomeKeeper() {}

// forkWatch tells a keeper when to look at the process table: after a fork, and now and then.
type forkWatch struct {
	queue  int
	wakeUp chan time.Time
}

func (w *forkWatch) happened() <-chan time.Time {
	if w.wakeUp == nil {
		w.queue, _ = unix.Kqueue() // without one, the clock alone wakes the keeper
		w.wakeUp = make(chan time.Time, 1)
		w.wakeUp <- time.Now()
	}
	return w.wakeUp
}

// watch waits in the background until the child or the leader of a session forks. Those are claude and the shells.
func (w *forkWatch) watch(child int, members []process) {
	for _, p := range members {
		if p.PID == child || p.PID == p.Session {
			change := unix.Kevent_t{
				Ident: uint64(p.PID), Filter: unix.EVFILT_PROC,
				Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: unix.NOTE_FORK,
			}
			_, _ = unix.Kevent(w.queue, []unix.Kevent_t{change}, nil, nil) // it may just have exited
		}
	}
	go func() {
		const interval = 250 * time.Millisecond
		timeout := unix.NsecToTimespec(int64(interval))
		_, err := unix.Kevent(w.queue, nil, make([]unix.Kevent_t, 64), &timeout)
		if err != nil && err != unix.EINTR {
			time.Sleep(interval)
		}
		w.wakeUp <- time.Now()
	}()
}

func processTable() []process {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid()) // the others cannot be signalled
	var table []process
	for i := range rows {
		table = append(table, processOf(&rows[i]))
	}
	return table
}

func describe(pid int) (p process, alive bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return processOf(row), true
}

func processOf(row *unix.KinfoProc) process {
	const zombie = 5 // SZOMB
	pid := int(row.Proc.P_pid)
	session, _ := unix.Getsid(pid) // no process's pid if it has exited
	return process{
		PID: pid, Parent: int(row.Eproc.Ppid), Session: session,
		Started: row.Proc.P_starttime.Nano(), Zombie: row.Proc.P_stat == zombie,
	}
}

// environment starts with the arguments. It has no more for the system's own shells, and is empty after an exit.
func environment(pid int) []byte {
	entries, _ := unix.SysctlRaw("kern.procargs2", pid)
	return entries
}
