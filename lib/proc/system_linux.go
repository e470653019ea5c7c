package proc

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// keeperPath is this program, even if an upgrade has replaced its file.
func keeperPath() string { return "/proc/self/exe" }

// adoptsOrphans says that a keeper becomes the parent of every descendant whose own parent exits.
// One with no children then knows, without a look at the process table, that nothing is left.
const adoptsOrphans = true

func becomeKeeper() {
	_ = os.WriteFile("/proc/self/comm", []byte(keeperName), 0) // top would call it "exe"
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)    // every kernel that Go runs on has it
}

// forkWatch has nothing to do where no descendant can get away.
type forkWatch struct{}

func (*forkWatch) happened() <-chan time.Time { return nil }

func (*forkWatch) watch(int, []process) {}

func processTable() []process {
	entries, _ := os.ReadDir("/proc") // what cannot be listed cannot be signalled either
	var table []process
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if p, alive := describe(pid); alive {
			table = append(table, p)
		}
	}
	return table
}

func describe(pid int) (p process, alive bool) {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat") // empty if it has gone
	// These count from the end of the program's name, which may hold anything. See proc_pid_stat(5).
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started {
		return process{}, false
	}
	p.PID = pid
	p.Parent, _ = strconv.Atoi(fields[parent])
	p.Session, _ = strconv.Atoi(fields[session])
	p.Started, _ = strconv.ParseInt(fields[started], 10, 64)
	running, _ := strconv.Atoi(fields[threads])
	p.Zombie = fields[state] == "Z" && running <= 1 // the state is only that of the first thread
	return p, true
}

// environment is empty for a process that has ended or is another user's.
func environment(pid int) []byte {
	entries, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return entries
}
