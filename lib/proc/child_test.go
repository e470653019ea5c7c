package proc

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"syscall"
	"testing"
)

// startServer runs a script that prints the pid of a process which it has started.
func startServer(t *testing.T, owner *Owner, script string) (*Child, process) {
	t.Helper()
	child, err := Command{Path: "/bin/sh", Args: []string{"-c", script}, Owner: owner}.Start()
	if err != nil {
		t.Fatal(err)
	}
	defer child.Output.Close()
	var pid int
	if _, err := fmt.Fscan(child.Output, &pid); err != nil {
		t.Fatal(err)
	}
	server, _ := describe(pid)
	t.Cleanup(func() { server.signal(syscall.SIGKILL) })
	return child, server
}

func running(p process) bool {
	now, alive := describe(p.PID)
	return alive && !now.Zombie
}

func TestLeftoversLastUntilTheirOwnerEnds(t *testing.T) {
	for _, keep := range []bool{false, true} {
		owner, other := NewOwner(keep), NewOwner(false)
		child, server := startServer(t, owner, `trap "" TERM; env -i sleep 300 & echo $!`)
		_, bystander := startServer(t, other, `sleep 300 & echo $!`)
		<-child.Done
		if !running(server) {
			t.Error("the server ended with its script")
		}
		owner.End()
		if running(server) != keep || !running(bystander) {
			t.Errorf("keep %v: the server runs: %v, another run's: %v", keep, running(server), running(bystander))
		}
		other.End()
	}
}

func TestAKilledKeeperLeavesNothing(t *testing.T) {
	child, server := startServer(t, NewOwner(false), `env -i sleep 300 & echo $!; wait`)
	if err := child.keeper.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	<-child.Done
	if child.Err == nil || running(server) {
		t.Errorf("ended with %v; the server runs: %v", child.Err, running(server))
	}
}

func TestAChildGetsItsDescriptionAndNoMore(t *testing.T) {
	var stderr Tail
	script := `printf %s "$0 $PWD $A"; echo oops >&2; { true >&4; } 2>/dev/null && echo leaked; exit 3`
	child, err := Command{
		Path: "/bin/sh", Args: []string{"-c", script, "\xff"}, Dir: "/", Env: []string{"A=b"}, Stderr: &stderr,
	}.Start()
	if err != nil {
		t.Fatal(err)
	}
	output, _ := io.ReadAll(child.Output)
	<-child.Done
	if got := fmt.Sprintf("%s, %s, %v", output, &stderr, child.Err); got != "\xff / b, oops, exit status 3" {
		t.Errorf("got %q", got)
	}
	if _, err := (Command{Path: "/no/such/program"}).Start(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
