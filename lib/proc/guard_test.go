package proc

import (
	"os/exec"
	"syscall"
	"testing"
	"time"
)

func sleeper(t *testing.T, group bool) *Child {
	t.Helper()
	cmd := exec.Command("sleep", "60")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: group}
	child, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(child.Terminate)
	return child
}

// die does to the watchdog what this process's death would.
func die() {
	guard.mu.Lock()
	defer guard.mu.Unlock()
	guard.leash.Close()
}

func TestTheWatchdogEndsEveryChild(t *testing.T) {
	first, ended, last := sleeper(t, true), sleeper(t, true), sleeper(t, false)
	ended.Terminate()
	die()
	if !first.ExitsWithin(20*time.Second) || !last.ExitsWithin(20*time.Second) {
		t.Error("a child outlived its parent")
	}
}

func TestAKilledWatchdogIsReplaced(t *testing.T) {
	first := sleeper(t, true)
	if err := guard.shell.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_, _ = guard.shell.Process.Wait() // so that its end of the pipe is closed
	second := sleeper(t, true)
	die()
	if !first.ExitsWithin(20*time.Second) || !second.ExitsWithin(20*time.Second) {
		t.Error("a child outlived its parent")
	}
}

func TestTheWatchdogGoesWithItsLastHold(t *testing.T) {
	done := Prepare()
	sleeper(t, true).Terminate()
	if _, err := Start(exec.Command("/no/such/program")); err == nil {
		t.Error("it started")
	}
	if done(); guard.shell != nil || guard.holds != 0 || len(guard.targets) != 0 {
		t.Errorf("left: %v, %d holds, targets %v", guard.shell, guard.holds, guard.targets)
	}
}
