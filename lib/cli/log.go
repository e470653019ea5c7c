package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"sync"
	"syscall"

	"perclst/lib/text"
)

// Log writes errors, warnings and notices: one JSON object a line, or sentences if Plain.
type Log struct {
	Out   io.Writer
	Plain bool

	mu     sync.Mutex
	warned map[string]bool
}

// Message is one line of a Log.
type Message struct {
	Status  string `json:"status"`
	Warning string `json:"warning,omitempty"`
	Notice  string `json:"notice,omitempty"`
	Code    string `json:"code"`
	Skill   string `json:"skill,omitempty"`
}

// Warn reports something wrong that does not stop the work. A repeat is dropped.
func (l *Log) Warn(code, format string, args ...any) {
	l.Send(Message{Status: "warning", Warning: fmt.Sprintf(format, args...), Code: code})
}

// Notice reports something that the user would want to know.
func (l *Log) Notice(code, format string, args ...any) {
	l.Send(Message{Status: "notice", Notice: fmt.Sprintf(format, args...), Code: code})
}

// Send writes a message, such as one that a child process logged.
func (l *Log) Send(m Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if m.Warning != "" {
		if l.warned[m.Warning] {
			return
		}
		if l.warned == nil {
			l.warned = map[string]bool{}
		}
		l.warned[m.Warning] = true
		l.write(m, "warning: "+m.Warning)
		return
	}
	l.write(m, m.Notice)
}

// Fail writes an error.
func (l *Log) Fail(e *Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	sentence := "error: " + e.Msg
	if e.Hint != "" {
		sentence += "\nhint: " + e.Hint
	}
	l.write(struct {
		Status string `json:"status"`
		*Error
	}{"error", e}, sentence)
}

func (l *Log) write(value any, sentence string) {
	if l.Plain {
		fmt.Fprintln(l.Out, text.Safe(sentence))
		return
	}
	_ = WriteJSON(l.Out, value) // there is nowhere left to report to
}

// Run runs a whole program and returns its exit code, having logged any error or panic.
func Run(program func(*Log) error) (exit int) {
	log := &Log{Out: os.Stderr}
	defer func() {
		if fault := recover(); fault != nil {
			log.Fail(Errorf(Internal, "internal error: %v", fault).WithHint(string(debug.Stack())))
			exit = 1
		}
	}()
	const closedPipe = 128 + int(syscall.SIGPIPE)
	growStack(0)
	err := program(log)
	switch code, silent := errors.AsType[Exit](err); {
	case err == nil, silent:
		return int(code)
	case errors.Is(err, syscall.EPIPE), AsError(err).Exit == closedPipe:
		return closedPipe
	}
	failure := AsError(err)
	log.Fail(failure)
	return cmp.Or(failure.Exit, 1)
}

// growStack enlarges the stack once, while there are few frames to move. Deep calls would do it several times, at more cost.
//
//go:noinline
func growStack(i int) byte {
	var room [24 << 10]byte
	return room[i]
}

// Interruptible returns a context that SIGINT, SIGTERM or SIGHUP ends, with
// Signalled as its cause. From then on a closed pipe is a write error, not
// sudden death, so that the caller can always clean up.
func Interruptible() (context.Context, context.CancelCauseFunc) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() { cancel(Signalled((<-signals).(syscall.Signal))) }()
	return ctx, cancel
}
