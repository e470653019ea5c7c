package disk

import (
	"errors"
	"io"
	"os"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	writers := map[string]func(string, func(io.Writer) error) error{
		"Replace": Replace, "Create": Create, "Append": Append,
	}
	for name, write := range writers {
		dir := t.TempDir()
		must(t, WriteFile(dir+"/file", []byte("old")))
		err := write(dir+"/file", func(w io.Writer) error {
			_, err := io.WriteString(w, "half")
			must(t, err)
			return io.ErrShortWrite
		})
		if !errors.Is(err, io.ErrShortWrite) {
			t.Errorf("%s: got %v", name, err)
		}
		wantContent(t, dir+"/file", "old")
		if names, err := Names(dir); err != nil || !slices.Equal(names, []string{"file"}) {
			t.Errorf("%s left %q, %v", name, names, err)
		}
	}
}

func TestUnshareSeparatesHardLinks(t *testing.T) {
	dir := t.TempDir()
	must(t, WriteFile(dir+"/theirs", []byte("whole")))
	must(t, Link(dir+"/theirs", dir+"/kept/ours"))
	must(t, Unshare(dir+"/kept"))
	must(t, os.Truncate(dir+"/theirs", 0))
	wantContent(t, dir+"/kept/ours", "whole")
}

func TestAClaimHasOneHolder(t *testing.T) {
	dir := t.TempDir()
	claim, err := Acquire(dir + "/a-1")
	must(t, err)
	_, err = Acquire(dir + "/a-1")
	if holder, ok := errors.AsType[*Holder](err); !ok || holder.PID != os.Getpid() {
		t.Errorf("the second claim got %v", err)
	}
	if !AnyHeld(dir+"/a-") || AnyHeld(dir+"/b-") {
		t.Error("AnyHeld does not go by the prefix")
	}
	claim.Release()
	if HolderOf(dir+"/a-1") != nil {
		t.Error("a released claim is held")
	}
}

func TestAClaimEndsWithItsFile(t *testing.T) {
	path := t.TempDir() + "/claim"
	claim, err := Acquire(path)
	must(t, err)
	must(t, claim.File.Close()) // as a kill does, which leaves the pid in the file
	if HolderOf(path) != nil {
		t.Error("it is still held")
	}
}
