package proc

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Grace is how long a process gets between one way of asking it to stop and the next.
const Grace = 2 * time.Second

// watchdog reads a pid, and ends that process when its input closes: that is,
// when the parent was killed. A pipe shows that on
// every system, and SIGKILL leaves the parent no chance to do it itself.
const watchdog = `read target || exit; read nothing
kill -s TERM -- "$target" || exit
for tick in 1 2 3 4 5 6 7 8 9 10 11 12; do sleep "0.$((tick < 4 ? 1 : 9))"; kill -s 0 -- "$target" || exit; done
kill -s KILL -- "$target"`

// Child is a process that does not outlive this one.
type Child struct {
	// Output is the child's stdout, unless the command had one. It ends when the
	// child does, even if something that the child left behind holds it open.
	Output io.ReadCloser
	// Done closes when the child has exited and Err is set.
	Done chan struct{}
	Err  error

	target int // the pid, negated for a process group
}

// Start starts cmd. If it gets a process group or session of its own, signals go to the whole group.
func Start(cmd *exec.Cmd) (*Child, error) {
	guard := exec.Command("/bin/sh", "-c", watchdog)
	guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	guard.Env = []string{"PATH=/usr/bin:/bin"}
	leash, err := guard.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := guard.Start(); err != nil {
		return nil, err
	}
	dismiss := func() {
		_ = guard.Process.Kill()
		_ = guard.Wait()
	}

	child := &Child{Done: make(chan struct{})}
	output := &outputPipe{done: child.Done}
	if cmd.Stdout == nil {
		var writeEnd *os.File
		if output.file, writeEnd, err = os.Pipe(); err != nil {
			dismiss()
			return nil, err
		}
		defer writeEnd.Close()
		cmd.Stdout, child.Output = writeEnd, output
	}
	cmd.WaitDelay = lastRead
	if err := cmd.Start(); err != nil {
		dismiss()
		output.Close()
		return nil, err
	}
	child.target = cmd.Process.Pid
	if attr := cmd.SysProcAttr; attr != nil && (attr.Setpgid || attr.Setsid) {
		child.target = -child.target
	}
	fmt.Fprintln(leash, child.target)
	go func() {
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			child.Err = err
		}
		dismiss()
		_ = output.file.SetReadDeadline(time.Now().Add(lastRead)) // wakes a waiting Read
		close(child.Done)
	}()
	return child, nil
}

// Signal sends a signal, unless the child is gone.
func (c *Child) Signal(signal syscall.Signal) {
	if !c.ExitsWithin(0) {
		_ = syscall.Kill(c.target, signal) // it may just have exited
	}
}

// ExitsWithin waits up to d for the child to exit.
func (c *Child) ExitsWithin(d time.Duration) bool {
	select {
	case <-c.Done:
		return true
	default:
	}
	select {
	case <-c.Done:
		return true
	case <-time.After(d):
		return false
	}
}

// Terminate sends SIGTERM, then SIGKILL if that is not enough, and waits.
func (c *Child) Terminate() {
	c.Signal(syscall.SIGTERM)
	if !c.ExitsWithin(Grace) {
		c.Signal(syscall.SIGKILL)
	}
	<-c.Done
}

// lastRead is how long output may stay silent after its writer has exited.
const lastRead = 200 * time.Millisecond

type outputPipe struct {
	file      *os.File
	done      <-chan struct{}
	afterExit int
}

func (p *outputPipe) Close() error { return p.file.Close() }

func (p *outputPipe) Read(buffer []byte) (int, error) {
	const pipeCapacity = 1 << 20 // all that the child itself can have left unread
	exited := false
	select {
	case <-p.done:
		exited = true
		_ = p.file.SetReadDeadline(time.Now().Add(lastRead))
	default:
	}
	n, err := p.file.Read(buffer)
	if exited {
		p.afterExit += n
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || p.afterExit > pipeCapacity {
		err = io.EOF
	}
	return n, err
}
