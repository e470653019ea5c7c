package proc

import (
	"bytes"
	"crypto/rand"
	"os"
	"strings"
	"syscall"
	"time"
)

// markVariable lists the runs that a process is inside, outermost first.
const markVariable = "PERCLST_RUN"

// Mark tags a process and all its descendants through their environment. Tools
// run in sessions of their own and get reparented, so neither the process group
// nor the process tree finds them all.
type Mark string

// NewMark returns a mark that no process has yet.
func NewMark() Mark { return Mark(rand.Text()) }

// Env is the environment entry that applies the mark.
func (m Mark) Env() string {
	return markVariable + "=" + strings.TrimPrefix(os.Getenv(markVariable)+":"+string(m), ":")
}

// Kill ends every process that carries the mark.
func (m Mark) Kill() {
	for start := time.Now(); time.Since(start) < Grace; time.Sleep(20 * time.Millisecond) {
		signal := syscall.SIGTERM
		if time.Since(start) > Grace/2 {
			signal = syscall.SIGKILL
		}
		marked := Carrying(string(m))
		if marked == nil {
			return
		}
		for _, pid := range marked {
			_ = syscall.Kill(pid, signal) // it may just have exited
		}
	}
}

// Carrying lists the processes whose environment holds text.
func Carrying(text string) []int {
	var pids []int
	for _, pid := range processes() {
		if bytes.Contains(environment(pid), []byte(text)) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// InsideRun reports whether an agent or a pipeline started this process. It asks the
// ancestors too, so that clearing the variable for one command is not enough.
func InsideRun() bool {
	for pid := os.Getpid(); pid > 1; pid = parentOf(pid) {
		if bytes.Contains(append([]byte{0}, environment(pid)...), []byte("\x00"+markVariable+"=")) {
			return true
		}
	}
	return os.Getenv(markVariable) != ""
}
