package proc

import (
	"errors"
	"io"
	"os"
	"time"
)

// lastRead is how long output may stay silent after its writer has exited.
const lastRead = 200 * time.Millisecond

// outputPipe is a child's output, which ends with the child even if another process holds it open.
type outputPipe struct {
	file      *os.File
	exited    <-chan struct{}
	afterExit int
}

func (p *outputPipe) Close() error { return p.file.Close() }

// wake makes a Read give up soon, also one that is waiting.
func (p *outputPipe) wake() {
	_ = p.file.SetReadDeadline(time.Now().Add(lastRead)) // it may be closed
}

func (p *outputPipe) Read(buffer []byte) (int, error) {
	const pipeCapacity = 1 << 20 // all that the child itself can have left unread
	exited := false
	select {
	case <-p.exited:
		exited = true
		p.wake()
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
