package e2e

import (
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/creack/pty"
)

// terminal is a shell command on a pseudo-terminal.
type terminal struct {
	w      *world
	cmd    *exec.Cmd
	master *os.File
	closed chan struct{}

	mu   sync.Mutex
	seen []byte
	used int
}

func (w *world) terminal(script string) *terminal {
	w.Helper()
	t := &terminal{w: w, cmd: w.command("sh", "-c", script), closed: make(chan struct{})}
	var err error
	t.master, err = pty.StartWithSize(t.cmd, &pty.Winsize{Rows: 30, Cols: 100})
	w.must(err)
	w.Cleanup(func() { t.master.Close() })
	go func() {
		defer close(t.closed)
		for buffer := make([]byte, 4096); ; {
			n, err := t.master.Read(buffer)
			t.mu.Lock()
			t.seen = append(t.seen, buffer[:n]...)
			t.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	w.Cleanup(func() {
		if w.Failed() {
			w.Logf("the terminal showed: %.6000q", t.text())
		}
	})
	return t
}

func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.seen)
}

// expect waits for text that has not been expected yet, and returns all up to its end.
func (t *terminal) expect(text string) string {
	t.w.Helper()
	t.w.eventually("the terminal shows "+text, func() bool { return strings.Contains(t.text()[t.used:], text) })
	rest := t.text()[t.used:]
	rest = rest[:strings.Index(rest, text)+len(text)]
	t.used += len(rest)
	return rest
}

func (t *terminal) send(keys string) {
	t.w.Helper()
	_, err := t.master.WriteString(keys)
	t.w.must(err)
}

// answer types a line at the next question, and returns the question.
func (t *terminal) answer(line string) string {
	t.w.Helper()
	question := t.expect("[y/N] ")
	t.send(line + "\r")
	return question
}

// exits waits for the end, and returns all that was shown.
func (t *terminal) exits(exit int) string {
	t.w.Helper()
	_ = t.cmd.Wait()
	<-t.closed
	t.w.equal(t.cmd.ProcessState.ExitCode(), exit)
	return t.text()
}
