package view

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
)

func TestTailShowsWhatATerminalWouldHave(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	written := "dropped\n\x1b[31mred\x1b[0m\r\n10%\r100%\na\tb\n\n"
	if err := os.WriteFile(path, []byte(written), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := tail(path, 3, 80), []string{"red", "100%", "a    b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachLineOfARejectionNamesItsTask(t *testing.T) {
	var finished engine.Event
	finished.Type = event.TaskFinished
	finished.Task = "2.1"
	finished.State = new(engine.TaskState)
	finished.State.Title = "review"
	finished.State.Status = event.Failed
	finished.State.Review = "too long\nno test"
	want := "[2.1] too long\n[2.1] no test\n[2.1] ✗ review · failed\n"
	for _, plain := range []*Plain{{}, {Brief: true}} {
		if got := plain.Event(finished); got != want {
			t.Errorf("brief is %t: got %q, want %q", plain.Brief, got, want)
		}
	}
}
