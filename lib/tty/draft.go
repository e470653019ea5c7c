package tty

import (
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"
)

// The keys that edit a Draft.
const (
	backspace = '\b'
	ctrlU     = 0x15
	ctrlW     = 0x17
	del       = 0x7f
)

// pasteTime is the longest gap between the keys of one paste, or of one escape sequence.
const pasteTime = 150 * time.Millisecond

// Draft is the message that is being typed at a live view. Its zero value is empty.
type Draft struct {
	mu       sync.Mutex
	line     []rune
	entered  []string
	partial  string // the start of a character or an escape sequence
	lastTime time.Time
}

// Type takes keys from the terminal.
func (d *Draft) Type(keys string) {
	if keys == "" {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.lastTime) <= pasteTime {
		keys = d.partial + keys
	}
	d.lastTime = time.Now()
	for size := keySize(keys); size > 0; size = keySize(keys) {
		key, _ := utf8.DecodeRuneInString(keys)
		d.press(key)
		keys = keys[size:]
	}
	d.partial = keys
}

// keySize returns the length of the first key, or 0 if it is not whole yet.
func keySize(keys string) int {
	switch {
	case keys == "\x1b" || !utf8.FullRuneInString(keys):
		return 0
	case strings.HasPrefix(keys, "\x1b["), strings.HasPrefix(keys, "\x1bO"): // such as an arrow
		last := strings.IndexFunc(keys[2:], func(r rune) bool { return r >= '@' && r <= '~' })
		if last < 0 {
			return 0
		}
		return last + 3
	}
	_, size := utf8.DecodeRuneInString(keys)
	return size
}

func (d *Draft) press(key rune) {
	switch {
	case key == '\r', key == '\n':
		d.entered = append(d.entered, string(d.line))
		d.line = nil
	case key == backspace, key == del:
		d.line = d.line[:max(0, len(d.line)-1)]
	case key == ctrlU:
		d.line = nil
	case key == ctrlW:
		words := strings.TrimRight(string(d.line), " ")
		d.line = []rune(words[:strings.LastIndexByte(words, ' ')+1])
	case key == '\t', !unicode.IsControl(key) && key != utf8.RuneError:
		d.line = append(d.line, key)
	}
}

// Line returns what has been typed since the last Enter.
func (d *Draft) Line() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return string(d.line)
}

// Take removes and returns what Enter has ended, or "". Lines that are pasted together come as one message.
func (d *Draft) Take() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.lastTime) < pasteTime {
		return ""
	}
	message := strings.Join(d.entered, "\n")
	d.entered = nil
	return strings.TrimSpace(message)
}

// Clear removes and returns all that was typed and not taken.
func (d *Draft) Clear() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	typed := strings.Join(append(d.entered, string(d.line)), "\n")
	d.entered = nil
	d.line = nil
	return strings.TrimSpace(typed)
}

// InUse reports whether someone is in the middle of a message, or typed a moment ago and may go on.
func (d *Draft) InUse() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.line) > 0 || time.Since(d.lastTime) < time.Second
}

// Expect puts the draft in use for keys that are typed, and not read yet.
func (d *Draft) Expect() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastTime = time.Now()
}
