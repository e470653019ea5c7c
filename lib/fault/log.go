package fault

import (
	"fmt"
	"io"
	"sync"

	"perclst/lib/jsonline"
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
	_ = jsonline.Write(l.Out, value) // there is nowhere left to report to
}
