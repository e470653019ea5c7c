package proc

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Grace is how long a process gets between one way of asking it to stop and the next.
const Grace = 2 * time.Second

// Child is a process that does not outlive this one. A keeper stands between the two.
type Child struct {
	// Output is the child's stdout, unless the command had one. It ends when the
	// child does, even if something that the child left behind holds it open.
	Output io.ReadCloser
	// Done closes when the child has exited, and Status and Err are set.
	Done   chan struct{}
	Status syscall.WaitStatus
	Err    error

	launch   launch
	keeper   *exec.Cmd
	orders   *os.File
	reports  *os.File
	exited   chan struct{} // closes before the last of stderr is read
	gone     chan struct{} // closes when the keeper has exited
	copying  sync.WaitGroup
	outputs  []*outputPipe
	release  func()
	neverRan func() bool
}

// Start starts the command.
func (c Command) Start() (*Child, error) {
	c, release, err := c.confined()
	if err != nil {
		return nil, err
	}
	child, err := c.start(release)
	if err != nil {
		release()
	}
	return child, err
}

// StartWithInput is Start with a pipe as the child's stdin. It returns the end to write to, which the caller closes.
func (c Command) StartWithInput() (*Child, *os.File, error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer readEnd.Close()
	c.Stdin = readEnd
	child, err := c.Start()
	if err != nil {
		writeEnd.Close()
		return nil, nil, err
	}
	return child, writeEnd, nil
}

// start calls release when the keeper has exited.
func (c Command) start(release func()) (*Child, error) {
	child := &Child{
		Done: make(chan struct{}), exited: make(chan struct{}), gone: make(chan struct{}), release: release,
		neverRan: c.neverRan,
	}
	child.launch = launch{
		Argv:       []byte(strings.Join(append([]string{c.Path}, c.Args...), "\x00")),
		Mark:       rand.Text(),
		Files:      len(c.Files),
		Foreground: c.Foreground,
		Keep:       c.Sandbox == nil && (c.Owner == nil || c.Owner.keep),
		Wrapped:    c.Sandbox != nil && wrapperStays,
	}
	if strings.Count(string(child.launch.Argv), "\x00") != len(c.Args) {
		return nil, fmt.Errorf("start %s: an argument holds a NUL byte", c.Path)
	}
	if err := child.startKeeper(c); err != nil {
		child.abandon()
		return nil, err
	}
	reports := json.NewDecoder(child.reports)
	var started report
	child.send(child.launch)
	if err := reports.Decode(&started); err != nil || started.Errno != 0 {
		child.abandon()
		ended := child.keeper.Wait()
		if started.Errno != 0 {
			return nil, &fs.PathError{Op: "fork/exec", Path: c.Path, Err: started.Errno}
		}
		return nil, fmt.Errorf("start %s: its keeper ended first (%w)", c.Path, ended)
	}
	go child.follow(reports, started.Child)
	if c.Owner != nil {
		c.Owner.add(child)
	}
	return child, nil
}

// startKeeper gives the keeper the directory, environment and streams, which the child inherits from it.
func (c *Child) startKeeper(command Command) error {
	keeper := &exec.Cmd{Path: keeperPath(), Args: []string{keeperName}, Dir: command.Dir}
	keeper.SysProcAttr = &syscall.SysProcAttr{Setsid: !command.Foreground}
	if command.Sandbox != nil {
		keeper.Env = append([]string{}, command.Sandbox.Environ...) // nil would stand for this process's
	}
	keeper.Env = append(keeper.Environ(), command.Env...)
	if command.Owner != nil {
		keeper.Env = append(keeper.Env, markEntry(c.launch.Mark))
	}
	if command.Stdin != nil {
		keeper.Stdin = command.Stdin
	}
	keeper.Stdout = command.Stdout
	if command.Stdout == nil {
		output, writeEnd, err := c.newOutput()
		if err != nil {
			return err
		}
		defer writeEnd.Close()
		c.Output = output
		keeper.Stdout = writeEnd
	}
	keeper.Stderr = command.Stderr
	if _, isFile := command.Stderr.(*os.File); !isFile && command.Stderr != nil {
		output, writeEnd, err := c.newOutput()
		if err != nil {
			return err
		}
		defer writeEnd.Close()
		keeper.Stderr = writeEnd
		c.copying.Go(func() {
			defer output.Close()
			_, _ = io.Copy(command.Stderr, output) // the exit status matters more
		})
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirOrders.Close()
	c.orders = orders
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return err
	}
	defer theirReports.Close()
	c.reports = reports
	keeper.ExtraFiles = append([]*os.File{theirOrders, theirReports}, command.Files...)
	c.keeper = keeper
	err = keeper.Start()
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Path == keeper.Path {
		failure.Path = command.Path // the cause is in the directory or environment, which are the command's
	}
	return err
}

func (c *Child) newOutput() (*outputPipe, *os.File, error) {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	output := &outputPipe{file: readEnd, exited: c.exited}
	c.outputs = append(c.outputs, output)
	return output, writeEnd, nil
}

// abandon closes the pipes of a child that did not start.
func (c *Child) abandon() {
	c.orders.Close()
	c.reports.Close()
	for _, output := range c.outputs {
		output.Close()
	}
}

// follow waits for the child, and then for its keeper.
func (c *Child) follow(reports *json.Decoder, child process) {
	defer close(c.gone)
	defer c.release()
	defer c.orders.Close()
	defer c.reports.Close()
	var ended report
	if reports.Decode(&ended) == nil {
		c.finish(ended.Status)
		if c.keeper.Wait() != nil && !c.launch.Keep {
			newFamily(c.launch.Mark, child.Started).end()
		}
		return
	}
	// Someone killed the keeper, so its work falls to this process.
	_ = c.keeper.Wait()
	family := newFamily(c.launch.Mark, child.Started)
	family.remember(child)
	family.end()
	c.finish(syscall.WaitStatus(syscall.SIGKILL))
}

func (c *Child) finish(status syscall.WaitStatus) {
	c.Status = status
	switch {
	case status.Signaled():
		c.Err = fmt.Errorf("signal: %v", status.Signal())
	case status.ExitStatus() == 1 && c.neverRan != nil && c.neverRan():
		c.Err = ErrNoSandbox
	case status.ExitStatus() != 0:
		c.Err = fmt.Errorf("exit status %d", status.ExitStatus())
	}
	close(c.exited)
	for _, output := range c.outputs {
		output.wake()
	}
	c.copying.Wait()
	close(c.Done)
}

func (c *Child) send(message any) {
	_ = json.NewEncoder(c.orders).Encode(message) // a keeper that has gone shows in its reports
}

// Signal sends a signal, unless the child is gone.
func (c *Child) Signal(signal syscall.Signal) { c.send(order{Signal: signal}) }

// ExitsWithin waits up to d for the child to exit.
func (c *Child) ExitsWithin(d time.Duration) bool { return ClosesWithin(c.Done, d) }

// ClosesWithin waits up to d for done to close. One that is closed counts even if d is 0.
func ClosesWithin(done <-chan struct{}, d time.Duration) bool {
	select {
	case <-done:
	case <-time.After(d):
	}
	select {
	case <-done:
		return true
	default:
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

// End ends the child and, unless its owner keeps them, all the processes that it started. It waits for that.
func (c *Child) End() {
	c.orders.Close()
	<-c.gone
}
