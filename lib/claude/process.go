package claude

import (
	"bufio"
	"fmt"
	"os"

	"perclst/lib/proc"
)

// MaxLine is the longest line of claude's output that is read.
const MaxLine = 256 << 20

// Process is a running claude -p.
type Process struct {
	*proc.Child
	// Messages closes when claude's output ends. After that ReadErr says whether it was cut short.
	Messages <-chan Message
	ReadErr  error

	stderr proc.Tail
	outbox chan []byte // nil closes claude's stdin
}

// Start starts claude in a session of its own. Ctrl-C then reaches it only as an interrupt request (on SIGINT it
// would exit 0), and the agent's tools are kept away from the terminal where questions are answered.
func Start(o Options) (*Process, error) {
	path, err := Find(o.Command)
	if err != nil {
		return nil, err
	}
	messages := make(chan Message)
	p := &Process{Messages: messages, outbox: make(chan []byte, 1024)}
	readEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer readEnd.Close()
	p.Child, err = proc.Command{
		Path: path, Args: o.headlessArgs(), Dir: o.Dir, Env: environment(),
		Owner: o.Owner, Stdin: readEnd, Stderr: &p.stderr,
	}.Start()
	if err != nil {
		stdin.Close()
		return nil, fmt.Errorf("start claude: %w", err)
	}
	go func() {
		for line := range p.outbox {
			if line == nil {
				stdin.Close()
			}
			_, _ = stdin.Write(line) // a claude that stopped reading shows in how it ends
		}
	}()
	go func() {
		defer close(messages)
		defer p.Output.Close()
		lines := bufio.NewScanner(p.Output)
		lines.Buffer(make([]byte, 64<<10), MaxLine)
		for lines.Scan() {
			if message := Parse(lines.Bytes()); message != nil {
				messages <- message
			}
		}
		p.ReadErr = lines.Err()
	}()
	return p, nil
}

// environment is what a headless claude gets on top of ours.
func environment() []string {
	added := []string{"CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1"}
	// Claude stops a background command after 30 minutes, before background_wait can. Two hours is the most that it takes.
	if os.Getenv("BASH_DEFAULT_BACKGROUND_TIMEOUT_MS") == "" {
		added = append(added, "BASH_DEFAULT_BACKGROUND_TIMEOUT_MS=7200000")
	}
	return added
}

// Stderr returns the end of what claude wrote there. Call it once claude has exited.
func (p *Process) Stderr() string { return p.stderr.String() }
