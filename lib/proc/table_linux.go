package proc

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

func processes() []int {
	entries, _ := os.ReadDir("/proc") // what cannot be listed cannot be signalled either
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// environment is empty for a process that has ended or is another user's.
func environment(pid int) []byte {
	entries, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return entries
}

// parentOf returns 0 if it cannot tell.
func parentOf(pid int) (parent int) {
	status, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:")
	_, _ = fmt.Sscan(rest, &parent)
	return parent
}
