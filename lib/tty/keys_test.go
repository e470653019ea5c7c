package tty

import (
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func TestKeysNeedNoEnterAndRestoreTheMode(t *testing.T) {
	keyboard, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer keyboard.Close()
	defer terminal.Close()
	keys := NewKeys(terminal)
	mode := func() unix.Termios {
		mode, err := unix.IoctlGetTermios(keys.fd, GetTermios)
		if err != nil {
			t.Fatal(err)
		}
		return *mode
	}
	before := mode()
	if typed := keys.Poll(); typed != "" || mode().Lflag&(unix.ECHO|unix.ICANON) != 0 {
		t.Errorf("read %q in mode %v", typed, mode())
	}
	keys.Restore()
	const edits = unix.ECHO | unix.ICANON
	if after := mode(); after.Lflag&edits != before.Lflag&edits || after.Cc != before.Cc {
		t.Errorf("the mode is %v, and was %v", after, before)
	}
}
