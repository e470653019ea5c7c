package proc

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Grace is how long a process gets between one way of asking it to stop and the next.
const Grace = 2 * time.Second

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
	child := &Child{Done: make(chan struct{})}
	output := &outputPipe{done: child.Done}
	err := guard.hold()
	if err == nil && cmd.Stdout == nil {
		var writeEnd *os.File
		output.file, writeEnd, err = os.Pipe()
		defer writeEnd.Close()
		cmd.Stdout, child.Output = writeEnd, output
	}
	cmd.WaitDelay = lastRead
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		guard.release(0)
		output.Close()
		return nil, err
	}
	child.target = cmd.Process.Pid
	if attr := cmd.SysProcAttr; attr != nil && (attr.Setpgid || attr.Setsid) {
		child.target = -child.target
	}
	guard.watch(child.target)
	go func() {
		if err := cmd.Wait(); !errors.Is(err, exec.ErrWaitDelay) {
			child.Err = err
		}
		guard.release(child.target)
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
