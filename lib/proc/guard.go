package proc

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// watchdog reads lists of pids, and ends those of the last list when its input closes: that is, when this
// process was killed. A pipe shows that on every system, and SIGKILL leaves this process no chance to do it.
const watchdog = `while read -r list; do targets=$list; done
for target in $targets; do (
	kill -s TERM -- "$target" || exit
	for tick in 1 2 3 4 5 6 7 8 9 10 11 12; do sleep "0.$((tick < 4 ? 1 : 9))"; kill -s 0 -- "$target" || exit; done
	kill -s KILL -- "$target"
) & done; wait`

// guard is the one watchdog of all the children. It runs while anyone holds it.
var guard guardian

type guardian struct {
	mu      sync.Mutex
	holds   int
	targets []int
	shell   *exec.Cmd
	leash   io.WriteCloser
}

// Prepare starts the watchdog in the background and keeps it until done, so that a series of children need not each wait for one.
func Prepare() (done func()) {
	var holding sync.WaitGroup
	holding.Go(func() { _ = guard.hold() }) // Start tries again, and reports it
	return func() {
		holding.Wait()
		guard.release(0)
	}
}

// hold must be followed by release, also if it fails.
func (g *guardian) hold() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.holds++
	return g.tell()
}

func (g *guardian) watch(target int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.targets = append(g.targets, target)
	_ = g.tell() // hold has just done it
}

// release gives up a hold, and takes its target off the list.
func (g *guardian) release(target int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.targets = slices.DeleteFunc(g.targets, func(t int) bool { return t == target })
	if g.holds--; g.holds == 0 {
		g.dismiss()
	} else {
		_ = g.tell() // one that cannot be told is gone, and kills nothing
	}
}

// tell sends the targets to the watchdog. It starts one if there is none, or if a script has killed it.
func (g *guardian) tell() error {
	list := strings.Trim(fmt.Sprint(g.targets), "[]")
	if g.shell != nil {
		if _, err := fmt.Fprintln(g.leash, list); !errors.Is(err, syscall.EPIPE) {
			return err
		}
		g.dismiss()
	}
	shell := exec.Command("/bin/sh", "-c", watchdog)
	shell.SysProcAttr, shell.Env = &syscall.SysProcAttr{Setsid: true}, []string{"PATH=/usr/bin:/bin"}
	leash, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err != nil {
		return err
	}
	g.shell, g.leash = shell, leash
	_, err = fmt.Fprintln(leash, list)
	return err
}

func (g *guardian) dismiss() {
	if g.shell != nil {
		_ = g.shell.Process.Kill()
		_ = g.shell.Wait() // it was killed
		g.shell = nil
	}
}
