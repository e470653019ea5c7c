package e2e

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// leaveServer leaves a process with no parent and no environment, and names it in the file "server".
// The pause lets macOS see it.
const leaveServer = `(env -i nohup sleep 300 >/dev/null 2>&1 & echo $! >pid; mv pid server; sleep 0.3)`

func (w *world) pidIn(name string) int {
	w.Helper()
	pid, err := strconv.Atoi(strings.TrimSpace(w.read(name)))
	w.must(err)
	return pid
}

func (w *world) stillRuns(pid int) bool {
	state := strings.TrimSpace(w.sh("ps -o stat= -p " + strconv.Itoa(pid)).stdout)
	return state != "" && state[0] != 'Z'
}

func TestCoreProcessesEndWithTheRunUnlessKept(t *testing.T) {
	w := newWorld(t)
	w.model.On("SERVE", bash(leaveServer))
	w.model.On("AGAIN", bash(leaveServer))
	w.perclst("start", "SERVE", "--yes").ok()
	w.equal(w.stillRuns(w.pidIn("server")), false)
	w.perclst("start", "AGAIN", "--yes", "--keep-processes").ok()
	kept := w.pidIn("server")
	w.equal(w.stillRuns(kept), true)
	w.must(syscall.Kill(kept, syscall.SIGKILL))
	w.awaitNoProcess()
}

func TestServersLastAsLongAsTheirPipeline(t *testing.T) {
	w := newWorld(t)
	w.model.On("SERVE", bash(leaveServer))
	w.write("p.json", `{"tasks":[{"type":"script","command":`+toJSON(leaveServer+"; mv server first")+`},
		{"type":"agent","task":"SERVE"}, {"type":"script","command":"sleep 0.3; kill -0 $(cat first server)"}]}`)
	for _, flag := range []string{"--batch", "--keep-processes"} {
		w.perclst("run", "p.json", "--yes", flag).ok()
		for _, pid := range []int{w.pidIn("first"), w.pidIn("server")} {
			w.equal(w.stillRuns(pid), flag == "--keep-processes")
			if flag == "--keep-processes" {
				w.must(syscall.Kill(pid, syscall.SIGKILL))
			}
		}
	}
}

func TestProcessesEndWhoeverIsKilled(t *testing.T) {
	for _, victim := range []string{"perclst", "group", "perclst-spawn"} {
		t.Run(victim, func(t *testing.T) {
			w := newWorld(t)
			w.script("perclst-spawn", `echo $$ >spawn; exec `+binDir+`/perclst-spawn`)
			w.model.On("SERVE", bash(leaveServer+"; touch ready; sleep 300"))
			run := w.with("PERCLST_EXEC_PATH="+w.root+"/bin").begin("", "perclst", "start", "SERVE", "--yes")
			w.awaitFile("ready")
			pid, server := run.cmd.Process.Pid, w.pidIn("server")
			targets := map[string]int{"perclst": pid, "group": -pid, "perclst-spawn": w.pidIn("spawn")}
			w.must(syscall.Kill(targets[victim], syscall.SIGKILL))
			run.wait()
			w.eventually("the server has ended", func() bool { return !w.stillRuns(server) })
			w.awaitNoProcess()
		})
	}
}

// slowGit makes each git hang for as long as the file ~/slow exists.
func (w *world) slowGit() {
	w.write("a", "a\n")
	w.gitInit()
	w.script("git", `if [ -e ~/slow ]; then sleep 300; fi; exec `+w.sh("command -v git").ok().line()+` "$@"`)
}

func TestTimeoutCutsTheFirstSnapshotAndSendsNoPrompt(t *testing.T) {
	w := newWorld(t)
	w.slowGit()
	w.write("a", "changed\n")
	w.write("~/slow", "")
	w.equal(w.perclst("start", "hi", "--timeout", "1s").failure().Get("limit").Str, "timeout")
	w.equal(len(w.model.Requests()), 0)
	w.awaitNoProcess()
}

func TestAnInterruptedTurnIsRecordedUnlessGitIsSlow(t *testing.T) {
	// A new file is what makes a capture ask git, whether it is ignored.
	for speed, command := range map[string]string{"quick": "true", "slow": "touch ~/slow new"} {
		t.Run(speed, func(t *testing.T) {
			w := newWorld(t)
			w.slowGit()
			w.model.On("EDIT", bash("echo more >>a; "+command+"; touch ~/ready; sleep 300"))
			run := w.begin("", "perclst", "start", "EDIT", "--yes", "--name", "s")
			w.awaitFile("~/ready")
			w.must(run.cmd.Process.Signal(syscall.SIGINT))
			w.equal(strings.Contains(run.wait().exits(130).stderr, "snapshot_cut_short"), speed == "slow")
			w.awaitNoProcess()
			w.sh("rm -f ~/slow").ok()
			file := w.perclst("diff", "s", "--jq", ".files[0]").ok().json()
			w.equal([]any{file.Get("path").Str, file.Get("conflict").Bool()}, []any{"a", speed == "slow"})
		})
	}
}

func TestAnInterruptedCheckoutIsMadeAgain(t *testing.T) {
	w := newWorld(t)
	w.write("a", "a\n")
	w.gitInit()
	w.script("git", w.sh("command -v git").ok().line()+` "$@" || exit
		case "$*" in *"worktree add"*) if [ -e ~/slow ]; then touch ~/hanging; sleep 300; fi; esac`)
	w.write("~/slow", "")
	file := w.write("~/p.json", `{"tasks":[{"type":"parallel","worktree":true,
		"tasks":[{"type":"script","command":"cp a b"}]}]}`)
	run := w.begin("", "perclst", "run", file)
	w.awaitFile("~/hanging")
	w.must(run.cmd.Process.Signal(syscall.SIGINT))
	run.wait().exits(130)
	w.awaitNoProcess()
	w.sh("rm ~/slow").ok()
	w.perclst("run", file).ok()
	w.equal(w.read("a")+w.read("b"), "a\na\n")
}

func TestADetachedRunOutlivesTheRunThatStartedIt(t *testing.T) {
	for _, starter := range []string{"agent", "script"} {
		t.Run(starter, func(t *testing.T) {
			w := newWorld(t)
			w.model.On("VICTIM", bash("touch made"))
			w.perclst("start", "VICTIM", "-d", "--name", "victim").ok()
			approve := "env -u PERCLST_RUN perclst approve --allow " + w.awaitQuestion("touch made")
			w.model.On("INNER", bash(leaveServer+"; until [ -e go ]; do sleep 0.1; done; "+approve+" 2>refusal"))
			detach := "perclst start INNER -d --yes --name inner && until [ -e server ]; do sleep 0.1; done"
			if starter == "agent" {
				w.model.On("OUTER", bash(detach))
				w.perclst("start", "OUTER", "--yes").ok()
			} else {
				w.pipeline("type: script, command: " + toJSON(detach)).ok()
			}
			server := w.pidIn("server")
			w.equal(w.stillRuns(server), true)
			w.write("go", "")
			w.perclst("wait", "inner").ok()
			w.contains(w.read("refusal"), "inside a perclst run")
			w.equal(w.stillRuns(server), false)
			w.perclst("stop", "victim").ok()
			w.awaitNoProcess()
		})
	}
}

func TestSpawnAloneEndsItsProcesses(t *testing.T) {
	w := newWorld(t)
	w.model.On("SERVE", bash(leaveServer))
	w.feed(`{"prompt":"SERVE","allowed_tools":["Bash"]}`, "perclst-spawn").ok()
	w.equal(w.stillRuns(w.pidIn("server")), false)
	w.awaitNoProcess()
}
