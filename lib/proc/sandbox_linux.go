package proc

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"
)

// wrapperStays says that bubblewrap waits for the program that it starts, and passes no signal on.
const wrapperStays = true

// isolation leaves the process a loopback and a process table of its own, and no rights even if it is root's.
var isolation = []string{
	"--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc", "--cap-drop", "ALL",
	"--ro-bind", "/", "/",
}

func (c Command) wrap(rules []rule) (wrapper Command, release func(), err error) {
	bubblewrap, err := exec.LookPath("bwrap")
	if err != nil {
		return c, nil, fmt.Errorf("confine %s: %w", c.Path, err)
	}
	filter, err := openSystemCallFilter()
	if err != nil {
		return c, nil, err
	}
	statusFD, err := unix.MemfdCreate("status", unix.MFD_CLOEXEC)
	if err != nil {
		filter.Close()
		return c, nil, fmt.Errorf("confine %s: %w", c.Path, err)
	}
	status := os.NewFile(uintptr(statusFD), "status")
	held, err := holdPlaces(rules)
	if err != nil {
		filter.Close()
		status.Close()
		return c, nil, fmt.Errorf("confine %s: %w", c.Path, err)
	}
	last := []string{
		"--dev", "/dev", "--proc", "/proc", "--seccomp", strconv.Itoa(3 + len(c.Files)),
		"--json-status-fd", strconv.Itoa(4 + len(c.Files)), "--", c.Path,
	}
	c.Args = slices.Concat(isolation, mountArgs(rules), last, c.Args)
	c.Path = bubblewrap
	c.Files = append(slices.Clone(c.Files), filter, status)
	c.neverRan = func() bool { return !tellsOfExit(status) }
	return c, func() {
		filter.Close()
		status.Close()
		held.release()
	}, nil
}

// tellsOfExit reports whether bubblewrap's status has an exit code, which it gives only for a program that it started.
func tellsOfExit(status *os.File) bool {
	content, _ := io.ReadAll(io.NewSectionReader(status, 0, math.MaxInt64)) // it is in memory
	return bytes.Contains(content, []byte(`"exit-code"`))
}

// mountArgs returns the options of bubblewrap that apply the rules to the paths that exist.
func mountArgs(rules []rule) []string {
	var pinned []rule
	for _, folder := range foldersToPin(rules) {
		pinned = append(pinned, rule{folder, writable}) // a mount point cannot be renamed
	}
	rules = slices.Concat(pinned, rules)
	slices.SortStableFunc(rules, outermostFirst)
	var mounts, seals []string
	for _, r := range slices.Compact(rules) {
		info, err := os.Lstat(r.path)
		switch {
		case err != nil, info.Mode().Type() == fs.ModeSymlink: // a link that is left leads nowhere
		case r.access == writable:
			mounts = append(mounts, "--bind", r.path, r.path)
		case r.access != hidden:
			mounts = append(mounts, "--ro-bind", r.path, r.path)
		case info.IsDir():
			mounts = append(mounts, "--tmpfs", r.path)
			seals = append(seals, "--remount-ro", r.path) // once what is visible in it has been mounted
		default:
			mounts = append(mounts, "--ro-bind", os.DevNull, r.path)
		}
	}
	return append(mounts, seals...)
}
