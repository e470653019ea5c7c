package dialog

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/tty"
)

// terminal is /dev/tty, set to edit and echo whole lines whatever mode it was found in.
type terminal struct {
	file     *os.File
	lines    *bufio.Reader
	found    *unix.Termios
	lock     *tty.Lock
	ctx      context.Context
	question string // the last one asked
}

func openTerminal() (*terminal, error) {
	file, err := tty.Open()
	if err != nil {
		return nil, err
	}
	t := &terminal{file: file, lines: bufio.NewReader(file), lock: tty.NewLock()}
	t.lock.Wait()
	t.ctx, _ = cli.Interruptible() // until here there was nothing to restore
	t.found, err = unix.IoctlGetTermios(int(file.Fd()), tty.GetTermios)
	if err != nil {
		return nil, fault.Errorf(fault.NoTerminal, "the terminal cannot be used: %v", err)
	}
	cooked := *t.found
	cooked.Lflag |= unix.ICANON | unix.ECHO | unix.ECHOE | unix.ISIG
	cooked.Iflag |= unix.ICRNL
	cooked.Oflag |= unix.OPOST | unix.ONLCR
	if err := unix.IoctlSetTermios(int(file.Fd()), tty.SetTermios, &cooked); err != nil {
		return nil, fault.Errorf(fault.NoTerminal, "the terminal cannot be used: %v", err)
	}
	t.write("\r\x1b[J") // over the status line or live view of a run
	return t, nil
}

func (t *terminal) close() {
	if t.ctx.Err() != nil {
		tty.DropTypeAhead(t.file) // half an answer must not reach the shell or the next question
		t.write("\n(question withdrawn)\n")
	}
	_ = unix.IoctlSetTermios(int(t.file.Fd()), tty.SetTermios, t.found) // fails only on a terminal that is gone
	t.lock.Release()
}

func (t *terminal) write(s string) {
	_, _ = t.file.WriteString(s) // a terminal that is gone shows in the next read
}

// ask shows a question and returns the line typed after it appeared.
func (t *terminal) ask(question string) (string, error) {
	t.question = question
	// A long question takes time to draw, and keys typed meanwhile must go too.
	last := max(0, len(question)-2048)
	t.write(question[:last])
	tty.DropTypeAhead(t.file)
	return t.read(question[last:])
}

// read shows a prompt and returns the next line. Ctrl-D gives an empty one.
func (t *terminal) read(prompt string) (string, error) {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	t.write(prompt)
	var line string
	done := make(chan error, 1)
	go func() {
		var err error
		line, err = t.lines.ReadString('\n')
		done <- err
	}()
	for {
		select {
		case <-t.ctx.Done():
			return "", context.Cause(t.ctx)
		case <-continued: // after Ctrl-Z and fg, nobody should answer blind
			t.write(t.question)
			if !strings.HasSuffix(t.question, prompt) {
				t.write("\n" + prompt)
			}
		case err := <-done:
			if err == nil {
				return strings.TrimSpace(line), nil
			}
			_, gone := t.file.WriteString("\n")
			if errors.Is(err, io.EOF) && gone == nil {
				return "", nil
			}
			return "", fault.Errorf(fault.NoTerminal, "the terminal is gone: %v", err)
		}
	}
}
