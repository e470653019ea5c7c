package claude

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"time"

	"perclst/lib/proc"
)

// MaxLine is the longest line of claude's output that is read.
const MaxLine = 256 << 20

// Program is claude as the operating system sees it. Tests put a peer of their own in its place.
type Program interface {
	// Exited closes when it has exited. ExitError and Stderr may be called from then on.
	Exited() <-chan struct{}
	ExitError() error
	// Stderr returns the end of what it wrote there.
	Stderr() string
	// Terminate makes it exit, and waits.
	Terminate()
	// End also ends all that it started.
	End()
}

type child struct {
	*proc.Child
	stderr *proc.Tail
}

func (c child) Exited() <-chan struct{} { return c.Done }
func (c child) ExitError() error        { return c.Err }
func (c child) Stderr() string          { return c.stderr.String() }

// Process is a running claude -p, and the conversation with it.
type Process struct {
	Program
	// Messages closes when claude's output ends. After that ReadErr says whether it was cut short.
	Messages <-chan Message
	ReadErr  error

	outbox chan []byte // nil closes claude's stdin
}

// Start starts claude in a session of its own. Ctrl-C then reaches it only as an interrupt request (on SIGINT it
// would exit 0), and the agent's tools are kept away from the terminal where questions are answered.
func Start(o Options) (*Process, error) {
	path, err := Find(o.Command)
	if err != nil {
		return nil, err
	}
	stderr := new(proc.Tail)
	started, stdin, err := proc.Command{
		Path: path, Args: o.headlessArgs(), Dir: o.Dir, Env: append(environment(), o.SandboxEnv()...),
		Owner: o.Owner, Stderr: stderr,
	}.StartWithInput()
	if err != nil {
		return nil, fmt.Errorf("start claude: %w", err)
	}
	return Attach(child{started, stderr}, stdin, started.Output), nil
}

// Attach speaks claude's protocol with a program that has been started.
func Attach(program Program, stdin io.WriteCloser, stdout io.ReadCloser) *Process {
	messages := make(chan Message)
	p := &Process{Program: program, Messages: messages, outbox: make(chan []byte, 1024)}
	go p.write(stdin)
	go p.read(stdout, messages)
	return p
}

func (p *Process) write(stdin io.WriteCloser) {
	defer stdin.Close()
	for {
		select {
		case <-p.Exited():
			return
		case line := <-p.outbox:
			if line == nil {
				stdin.Close()
				continue
			}
			_, _ = stdin.Write(line) // a claude that stopped reading shows in how it ends
		}
	}
}

// post drops the line once claude has exited.
func (p *Process) post(line []byte) {
	select {
	case p.outbox <- line:
	case <-p.Exited():
	}
}

func (p *Process) read(stdout io.ReadCloser, messages chan<- Message) {
	defer close(messages)
	defer stdout.Close()
	lines := bufio.NewScanner(stdout)
	lines.Buffer(make([]byte, 64<<10), MaxLine)
	for lines.Scan() {
		if message := Parse(lines.Bytes()); message != nil {
			messages <- message
		}
	}
	p.ReadErr = lines.Err()
}

// ExitsWithin waits up to d for claude to exit.
func (p *Process) ExitsWithin(d time.Duration) bool { return proc.ClosesWithin(p.Exited(), d) }

// environment is what a headless claude gets on top of ours.
func environment() []string {
	added := []string{"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1"}
	// Claude stops a background command after 30 minutes, before background_wait can. It takes two hours at most.
	if os.Getenv("BASH_DEFAULT_BACKGROUND_TIMEOUT_MS") == "" {
		added = append(added, "BASH_DEFAULT_BACKGROUND_TIMEOUT_MS=7200000")
	}
	return added
}
