package disk

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Lock waits for the lock file at path. Closing the result releases it.
func Lock(path string) (*os.File, error) {
	file, err := Open(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		file.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return file, nil
}

// Holder is the process that has a Claim.
type Holder struct {
	PID   int
	Since time.Time
}

func (h *Holder) Error() string {
	return fmt.Sprintf("pid %d, since %s", h.PID, h.Since.Format("15:04"))
}

// Claim is a lock held for as long as some work runs. The kernel drops it when
// its holder dies, which tells live work from crashed work.
type Claim struct{ File *os.File }

// windDown is how long the children of a killed holder get to stop.
const windDown = 10 * time.Second

// Acquire takes the claim at path or returns its *Holder as the error. A child
// that inherited File keeps the claim after its holder is killed, so the next
// holder never works beside what is left of the last.
func Acquire(path string) (*Claim, error) {
	file, err := Open(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	if err := lockUnlessHeld(file); err != nil {
		file.Close()
		return nil, err
	}
	// On a full disk the holder goes unnamed, but the lock still holds, so that space can be freed.
	_, _ = file.WriteAt(fmt.Appendf(nil, "%10d %12d\n", os.Getpid(), time.Now().Unix()), 0)
	return &Claim{file}, nil
}

// lockUnlessHeld fails at once if the holder is alive, and waits while only its children are.
func lockUnlessHeld(file *os.File) error {
	deadline := time.Now().Add(windDown)
	for {
		err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			return err
		}
		holder, alive := readHolder(file)
		if alive || time.Now().After(deadline) {
			return holder
		}
		time.Sleep(2 * time.Millisecond)
	}
}

// Release gives the claim up, for children that inherited it too.
func (c *Claim) Release() {
	_ = c.File.Truncate(0) // a stale pid means nothing without the lock
	_ = syscall.Flock(int(c.File.Fd()), syscall.LOCK_UN)
	c.File.Close()
}

// HolderOf returns the live holder of the claim at path, or nil.
func HolderOf(path string) *Holder {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	holder, alive := readHolder(file)
	if !alive || syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) == nil {
		return nil
	}
	return holder
}

// AnyHeld reports whether any claim whose path starts with prefix has a live holder.
func AnyHeld(prefix string) bool {
	dir, start := filepath.Split(prefix)
	names, _ := Names(dir) // a missing folder holds none
	return slices.ContainsFunc(names, func(name string) bool {
		return strings.HasPrefix(name, start) && HolderOf(dir+name) != nil
	})
}

func readHolder(file *os.File) (holder *Holder, alive bool) {
	var line [32]byte
	n, _ := file.ReadAt(line[:], 0) // short or empty: the holder is just coming or going
	var pid int
	var since int64
	_, err := fmt.Sscan(string(line[:n]), &pid, &since)
	alive = err == nil && pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
	return &Holder{pid, time.Unix(since, 0)}, alive
}
