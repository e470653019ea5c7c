package render

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"perclst/lib/tty"
)

// Footer returns the live lines under the output, each at most width cells wide.
type Footer func(width, height int) []string

// Screen shares a terminal between scrolling output, a live footer on stderr, and
// questions from any perclst process: while one is open, output waits its turn.
// The cursor rests at the footer's start, so whoever writes next can erase it.
type Screen struct {
	mu      sync.Mutex
	lock    *tty.Lock
	footer  Footer
	keys    *tty.Keys
	onKeys  func(string)
	typedAt time.Time
	drawn   bool
	pending []pendingWrite
	closed  bool
}

type pendingWrite struct {
	to   *os.File
	data []byte
}

// NewScreen starts drawing footer, which may be nil.
func NewScreen(footer Footer) *Screen {
	s := &Screen{}
	if !IsTerminal(os.Stderr) && !IsTerminal(os.Stdout) {
		return s
	}
	s.lock = tty.NewLock()
	if IsTerminal(os.Stderr) && os.Getenv("TERM") != "dumb" {
		s.footer = footer
	}
	go s.drawUntilClosed()
	return s
}

func (s *Screen) drawUntilClosed() {
	for {
		s.awaitFrame()
		s.mu.Lock()
		if s.closed {
			s.mu.Unlock()
			return
		}
		s.draw()
		s.mu.Unlock()
	}
}

// awaitFrame waits until the footer is due again, which is sooner while someone types.
func (s *Screen) awaitFrame() {
	s.mu.Lock()
	typing := time.Since(s.typedAt) < time.Second
	s.mu.Unlock()
	if typing {
		time.Sleep(20 * time.Millisecond)
		return
	}
	time.Sleep(100 * time.Millisecond)
}

// HasFooter reports whether the terminal can show the footer.
func (s *Screen) HasFooter() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.footer != nil
}

// Listen passes what is typed to onKeys before each drawing of the footer.
func (s *Screen) Listen(onKeys func(string)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.keys = tty.NewKeys(os.Stderr)
	s.onKeys = onKeys
}

// Writer returns a writer of whole lines to file.
func (s *Screen) Writer(file *os.File) io.Writer {
	if !IsTerminal(file) {
		return file
	}
	return screenWriter{s, file}
}

type screenWriter struct {
	screen *Screen
	file   *os.File
}

func (w screenWriter) Write(p []byte) (int, error) {
	s := w.screen
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return w.file.Write(p)
	}
	s.pending = append(s.pending, pendingWrite{w.file, append([]byte(nil), p...)})
	s.draw()
	return len(p), nil
}

func (s *Screen) draw() {
	if s.pending == nil && s.footer == nil {
		return
	}
	if s.lock.Try() {
		s.flush()
		s.lock.Release()
	}
}

// flush drops write errors: a terminal that is gone sends SIGHUP.
func (s *Screen) flush() {
	erase := ""
	if s.drawn {
		erase = "\r\x1b[J"
	}
	if s.pending != nil {
		fmt.Fprint(os.Stderr, erase)
		erase = ""
	}
	for _, write := range s.pending {
		_, _ = write.to.Write(write.data)
	}
	s.pending = nil
	var lines []string
	width, height, err := term.GetSize(int(os.Stderr.Fd()))
	if err == nil && s.footer != nil && inForeground(os.Stderr) {
		if s.keys != nil {
			typed := s.keys.Poll()
			if typed != "" {
				s.typedAt = time.Now()
			}
			s.onKeys(typed)
		}
		lines = s.footer(max(width-1, 20), max(height-1, 3))
	}
	s.drawn = len(lines) > 0
	if !s.drawn {
		fmt.Fprint(os.Stderr, erase)
		return
	}
	fmt.Fprint(os.Stderr, "\r"+strings.Join(lines, "\x1b[K\n")+"\x1b[J\r"+strings.Repeat("\x1b[A", len(lines)-1))
}

func inForeground(terminal *os.File) bool {
	group, err := unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// Close erases the footer and writes what is waiting, once any open question is answered.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.footer = nil
	if s.lock != nil && !s.closed {
		s.lock.Wait()
		s.flush()
		s.keys.Restore()
		s.lock.Release()
	}
	s.closed = true
}
