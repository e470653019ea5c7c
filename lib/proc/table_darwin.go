package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

func processes() []int {
	table, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid()) // what cannot be listed cannot be signalled either
	var pids []int
	for i := range table {
		pids = append(pids, int(table[i].Proc.P_pid))
	}
	return pids
}

// environment is empty for a process that has ended. It starts with the arguments.
func environment(pid int) []byte {
	entries, _ := unix.SysctlRaw("kern.procargs2", pid)
	return entries
}

// parentOf returns 0 if it cannot tell.
func parentOf(pid int) int {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return 0
	}
	return int(info.Eproc.Ppid)
}
