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
	yields   bool   // until the first prompt is shown
}

func openTerminal(yields bool) (*terminal, error) {
	file, err := tty.Open()
	if err != nil {
		return nil, err
	}
	t := &terminal{file: file, lines: bufio.NewReader(file), lock: tty.NewLock(), yields: yields}
	t.lock.Wait()
	t.ctx, _ = cli.Interruptible() // until here there was nothing to restore
	t.found, err = unix.IoctlGetTermios(int(file.Fd()), tty.GetTermios)
	if err != nil {
		return nil, fault.Errorf(fault.NoTerminal, "the terminal cannot be used: %v", err)
	}
	if err := t.setMode(); err != nil {
		return nil, err
	}
	t.write("\r\x1b[J") // over the status line or live view of a run
	return t, nil
}

// setMode has whole lines edited and echoed. While the question yields, each key waits unseen for its reader instead.
func (t *terminal) setMode() error {
	mode := *t.found
	mode.Lflag |= unix.ICANON | unix.ECHO | unix.ECHOE | unix.ISIG
	mode.Iflag |= unix.ICRNL
	mode.Oflag |= unix.OPOST | unix.ONLCR
	if t.yields {
		mode.Lflag &^= unix.ICANON | unix.ECHO
		mode.Cc[unix.VMIN] = 1
		mode.Cc[unix.VTIME] = 0
	}
	if err := unix.IoctlSetTermios(int(t.file.Fd()), tty.SetTermios, &mode); err != nil {
		return fault.Errorf(fault.NoTerminal, "the terminal cannot be used: %v", err)
	}
	return nil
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
	if t.yields {
		return t.askUnlessTyping(question)
	}
	// A long question takes time to draw, and keys typed meanwhile must go too.
	last := max(0, len(question)-2048)
	t.write(question[:last])
	tty.DropTypeAhead(t.file)
	return t.read(question[last:])
}

// askUnlessTyping holds back the last line, which is the prompt, until the keyboard has been still for a glance.
// Otherwise the end of a word, such as the y of "okay", could be taken for the answer.
func (t *terminal) askUnlessTyping(question string) (string, error) {
	promptStart := strings.LastIndexByte(question, '\n') + 1
	t.write(question[:promptStart])
	if tty.AwaitKey(t.file, tty.GlanceTime) {
		t.write("(put off while you type)\n")
		return "", tty.ErrTyping
	}
	t.yields = false
	if err := t.setMode(); err != nil {
		return "", err
	}
	return t.read(question[promptStart:])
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
