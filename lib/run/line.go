package run

import (
	"context"
	"io"
	"sync"
	"time"

	"perclst/lib/event"
	"perclst/lib/jsonline"
)

// linePatience is how long perclst-spawn gets to show that it hears control lines.
const linePatience = time.Second

// line is the stdin of perclst-spawn. It stays open for controls only if they are heard. A replacement may read its
// input to the end, or pass on nothing but the request, so one that keeps silent gets the end of input instead.
type line struct {
	stdin     io.WriteCloser
	listening flag
	begun     flag
}

// flag is raised once, and can be waited for.
type flag struct {
	raised chan struct{}
	raise  func()
}

func newFlag() flag {
	raised := make(chan struct{})
	return flag{raised: raised, raise: sync.OnceFunc(func() { close(raised) })}
}

func (f flag) isRaised() bool {
	select {
	case <-f.raised:
		return true
	default:
		return false
	}
}

// raisedBy waits for the flag until the deadline.
func (f flag) raisedBy(ctx context.Context, deadline time.Time) bool {
	select {
	case <-f.raised:
	case <-ctx.Done():
	case <-time.After(time.Until(deadline)):
	}
	return f.isRaised()
}

func newLine(stdin io.WriteCloser) *line {
	return &line{stdin: stdin, listening: newFlag(), begun: newFlag()}
}

// open sends the request, and lets the prompt go once ready closes.
// If ctx ends first, the snapshot may have been cut short, and the prompt never goes.
func (l *line) open(ctx context.Context, request []byte, ready <-chan struct{}) {
	_, _ = l.stdin.Write(request) // a program that does not read it fails in its own way
	deadline := time.Now().Add(linePatience)
	<-ready
	if l.listening.raisedBy(ctx, deadline) && ctx.Err() == nil {
		_ = jsonline.Write(l.stdin, event.Control{Type: event.Begin}) // then it is not confirmed
		if l.begun.raisedBy(ctx, time.Now().Add(linePatience)) {
			return
		}
	}
	if ctx.Err() == nil {
		l.stdin.Close()
	}
}

// hear takes the events that are about the line itself, and reports whether e is one.
func (l *line) hear(e event.Event) bool {
	switch {
	case e.Type == event.Listening:
		l.listening.raise()
	case e.Type == event.Accepted && e.Control == event.Begin:
		l.begun.raise()
	default:
		return false
	}
	return true
}

// send reports false if the control could not be given to a program that is known to hear it.
func (l *line) send(control event.Control) bool {
	if !l.begun.isRaised() {
		return false
	}
	return jsonline.Write(l.stdin, control) == nil
}
