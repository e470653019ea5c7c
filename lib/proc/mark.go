package proc

import (
	"bytes"
	"os"
	"strings"
)

// markVariable lists the marks of the runs that a process is inside, outermost first.
const markVariable = "PERCLST_RUN"

// detachedMark stands in for the marks of the runs that a detached run has left.
const detachedMark = "detached"

// markEntry is the environment entry that adds a mark.
func markEntry(mark string) string {
	return markVariable + "=" + strings.TrimPrefix(os.Getenv(markVariable)+":"+mark, ":")
}

// DetachedEnv is the environment for a run that is to outlive any run that started it.
// It still counts as inside that one, so that detaching gains an agent no rights.
func DetachedEnv() []string {
	if !InsideRun() {
		return os.Environ()
	}
	return append(os.Environ(), markVariable+"="+detachedMark)
}

// marksOf is nil for a process that has no such variable, or whose environment cannot be read.
func marksOf(pid int) []string {
	for entry := range bytes.SplitSeq(environment(pid), []byte{0}) {
		if marks, found := bytes.CutPrefix(entry, []byte(markVariable+"=")); found {
			return strings.Split(string(marks), ":")
		}
	}
	return nil
}

// Carrying lists the processes whose environment holds text.
func Carrying(text string) []int {
	var pids []int
	for _, p := range processTable() {
		if bytes.Contains(environment(p.PID), []byte(text)) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// InsideRun reports whether an agent or a pipeline started this process. It asks the
// ancestors too, so that clearing the variable for one command is not enough.
func InsideRun() bool {
	for pid := os.Getpid(); pid > 1; {
		if marksOf(pid) != nil {
			return true
		}
		p, _ := describe(pid) // one that has gone has no parent
		pid = p.Parent
	}
	return os.Getenv(markVariable) != ""
}

// IsAncestor reports whether this process descends from the one with that id.
func IsAncestor(ancestor int) bool {
	for pid := os.Getppid(); pid > 1; {
		if pid == ancestor {
			return true
		}
		p, _ := describe(pid) // one that has gone has no parent
		pid = p.Parent
	}
	return false
}
