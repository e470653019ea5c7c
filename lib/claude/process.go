package claude

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"syscall"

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
	// Mark is carried by claude and by every tool that it runs.
	Mark proc.Mark

	stderr proc.Tail
	outbox chan []byte // nil closes claude's stdin
}

// Start starts claude in a process group of its own, so that Ctrl-C reaches it
// only as an interrupt request: on SIGINT it would exit 0.
func Start(o Options) (*Process, error) {
	path, err := Find(o.Command)
	if err != nil {
		return nil, err
	}
	messages := make(chan Message)
	p := &Process{Messages: messages, Mark: proc.NewMark(), outbox: make(chan []byte, 1024)}
	cmd := exec.Command(path, o.headlessArgs()...)
	cmd.Dir, cmd.Stderr = o.Dir, &p.stderr
	cmd.Env = append(cmd.Environ(), "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS=1", p.Mark.Env())
	// A session of its own also keeps the agent's tools away from the terminal where questions are answered.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	readEnd, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer readEnd.Close()
	cmd.Stdin = readEnd
	if p.Child, err = proc.Start(cmd); err != nil {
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

// Stderr returns the end of what claude wrote there. Call it once claude has exited.
func (p *Process) Stderr() string { return p.stderr.String() }
