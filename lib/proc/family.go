package proc

import (
	"os"
	"slices"
	"syscall"
	"time"
)

// process is a row of the system's process table.
type process struct {
	PID, Parent, Session int
	// Started is in the system's own unit. It tells a process from an earlier one with the same pid.
	Started int64
	Zombie  bool
}

// family is the processes that stem from one child. Tools get sessions of their own, lose their parents and clear
// their environments, so no one sign finds them all. A process belongs if it carries the mark, was found before, is
// the child of a member, or is in a session that a member founded. A detached run and its descendants do not.
type family struct {
	mark  string
	since int64
	// known is when each member started. One that has exited stays while its session lives, which keeps its pid taken.
	known map[int]int64
}

func newFamily(mark string, since int64) *family {
	return &family{mark: mark, since: since, known: map[int]int64{}}
}

func (f *family) remember(p process) { f.known[p.PID] = p.Started }

// update finds the members in a table, and remembers them for the next. marksOf is empty where it cannot read.
func (f *family) update(table []process, marksOf func(pid int) []string) []process {
	byPID := map[int]process{}
	for _, p := range table {
		byPID[p.PID] = p
	}
	for pid, started := range f.known {
		if p, taken := byPID[pid]; taken && p.Started != started {
			delete(f.known, pid)
		}
	}

	const stranger, member, detached = 0, 1, 2
	verdicts := map[int]int{}
	var judge func(pid int) int
	judge = func(pid int) int {
		p, alive := byPID[pid]
		if verdict, judged := verdicts[pid]; judged || !alive || p.Started < f.since {
			return verdict
		}
		verdicts[pid] = stranger // the table is not read in one moment, so it may hold a loop
		marks := marksOf(pid)
		_, seen := f.known[pid]
		_, founderSeen := f.known[p.Session]
		switch {
		case slices.Contains(marks, f.mark):
			verdicts[pid] = member
		case slices.Contains(marks, detachedMark), judge(p.Parent) == detached:
			verdicts[pid] = detached
		case seen, founderSeen, judge(p.Parent) == member, judge(p.Session) == member:
			verdicts[pid] = member
		}
		return verdicts[pid]
	}

	var members []process
	known := map[int]int64{}
	for _, p := range table {
		if judge(p.PID) != member {
			continue
		}
		members = append(members, p)
		known[p.PID] = p.Started
		if started, founderSeen := f.known[p.Session]; founderSeen {
			known[p.Session] = started
		}
	}
	f.known = known
	return members
}

// look returns the members that are running now, but for this process.
func (f *family) look() []process {
	return slices.DeleteFunc(f.update(processTable(), marksOf), func(p process) bool {
		return p.Zombie || p.PID == os.Getpid()
	})
}

// end sends each member one SIGTERM, and SIGKILL to those that stay. It gives up on one that it may not signal.
func (f *family) end() {
	asked := map[int]bool{}
	for began := time.Now(); time.Since(began) < 2*Grace; time.Sleep(10 * time.Millisecond) {
		members := f.look()
		if len(members) == 0 {
			return
		}
		for _, p := range members {
			if time.Since(began) > Grace {
				p.signal(syscall.SIGKILL)
			} else if !asked[p.PID] {
				asked[p.PID] = true
				p.signal(syscall.SIGTERM)
				p.signal(syscall.SIGCONT)
			}
		}
	}
}

// signal spares another process that has taken the pid since the table was read.
func (p process) signal(signal syscall.Signal) {
	if now, alive := describe(p.PID); alive && now.Started == p.Started {
		_ = syscall.Kill(p.PID, signal) // it may just have exited
	}
}
