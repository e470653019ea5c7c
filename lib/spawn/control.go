package spawn

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"
	"syscall"

	"perclst/lib/cli"
	"perclst/lib/event"
	"perclst/lib/fault"
)

// input is the stdin of perclst-spawn: a request, and after one that is on a single line, controls.
type input struct {
	limited *io.LimitedReader
	lines   *bufio.Reader
	// begun closes when the prompt may go.
	begun chan struct{}
	begin func()
	// again takes each later begin, which lets the turn of a message start.
	again chan struct{}
	ended atomic.Bool
}

func newInput(in io.Reader) *input {
	limited := &io.LimitedReader{R: in}
	begun := make(chan struct{})
	return &input{
		limited: limited, lines: bufio.NewReader(limited),
		begun: begun, begin: sync.OnceFunc(func() { close(begun) }), again: make(chan struct{}, 1),
	}
}

func (in *input) hasBegun() bool {
	select {
	case <-in.begun:
		return true
	default:
		return false
	}
}

// letGo starts the prompt, or after that the turn that was announced.
func (in *input) letGo() {
	if !in.hasBegun() {
		in.begin()
		return
	}
	select {
	case in.again <- struct{}{}:
	default: // the loop has yet to look
	}
}

// readLine cuts a line that is longer than a request may be, and then reports the end of input.
func (in *input) readLine() ([]byte, error) {
	in.limited.N = cli.MaxRequest + 1
	return in.lines.ReadBytes('\n')
}

// readRequest returns as soon as it has a request on one line, so that claude starts while the caller gets ready.
// Any other request takes up all of the input.
func (in *input) readRequest(request *Request) error {
	line, _ := in.readLine() // an error comes again with the next read
	if json.Valid(line) {
		return cli.ReadRequest(bytes.NewReader(line), request)
	}
	defer in.begin()
	return cli.ReadRequest(io.MultiReader(bytes.NewReader(line), in.lines), request)
}

// obeyControls reads the input to its end, which lets the prompt go if nothing has yet.
func (j *job) obeyControls() {
	defer j.input.letGo()
	defer j.input.ended.Store(true)
	for {
		line, err := j.input.readLine()
		if len(bytes.TrimSpace(line)) > 0 {
			j.obey(line)
		}
		if err != nil {
			return
		}
	}
}

func (j *job) obey(line []byte) {
	var control event.Control
	err := json.Unmarshal(line, &control)
	isControl := err == nil && control.Type != ""
	switch {
	case !isControl && !j.input.hasBegun():
		j.cancel(fault.Errorf(fault.InvalidInput, "request: more follows it; one process takes one request"))
	case !isControl: // no reason to end an agent that is at work
		j.emit(event.Event{Type: event.Refused, Error: "a control line is a JSON object with a type"})
	case control.Type == event.Begin:
		j.emit(event.Event{Type: event.Accepted, Control: control.Type})
		j.input.letGo()
	case control.Type == event.Send:
		j.accept(control)
	case control.Type == event.Stop:
		j.mail.close()
		j.cancel(fault.Signalled(syscall.SIGTERM))
	default:
		j.emit(event.Event{Type: event.Refused, Control: control.Type, Error: "perclst-spawn knows no such control"})
	}
}
