//go:build system

package e2e

import (
	"fmt"
	"net"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"perclst/lib/text"
)

// serveSSH makes worker a machine on loopback that lets in w's key, and returns its entry for ssh_config and its
// server.
func (w *world) serveSSH(name string, worker *world) (string, *os.Process) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	address := listener.Addr().(*net.TCPAddr)
	listener.Close()
	environment := []string{"SHELL=/bin/sh"}
	for _, entry := range worker.env {
		environment = append(environment, text.ShellQuote(entry))
	}
	worker.script("login", `cd "$HOME" && exec env -i `+strings.Join(environment, " ")+` sh -c "$SSH_ORIGINAL_COMMAND"`)
	worker.sh("ssh-keygen -q -t ed25519 -N '' -f host_key").ok()
	config := worker.write("sshd_config",
		fmt.Sprintf("ListenAddress %v\nHostKey %s/host_key\nAuthorizedKeysFile %s.pub\nStrictModes no\nPidFile none\n"+
			"PasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\nSetEnv HOME=%s\n"+
			"ForceCommand %s/bin/login\n",
			address, worker.dir, w.path("~/key"), worker.home, worker.root))
	if os.Getuid() == 0 {
		w.must(os.MkdirAll("/run/sshd", 0o755))
	}
	server := worker.begin("", "/usr/sbin/sshd", "-D", "-e", "-f", config)
	worker.Cleanup(func() { _ = server.cmd.Process.Kill() })
	w.eventually(name+" listens", func() bool {
		connection, err := net.Dial("tcp", address.String())
		return err == nil && connection.Close() == nil
	})
	return fmt.Sprintf("Host %s\nHostName 127.0.0.1\nPort %d\nIdentityFile %s\nIdentitiesOnly yes\nBatchMode yes\n"+
		"StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\nLogLevel ERROR\n", name, address.Port,
		w.path("~/key")), server.cmd.Process
}

func TestFleetSurvivesALostMachine(t *testing.T) {
	w := newWorld(t)
	steady, doomed := anotherWorld(t), anotherWorld(t)
	w.gitInit()
	w.sh("ssh-keygen -q -t ed25519 -N '' -f ~/key").ok()
	steadyHost, _ := w.serveSSH("steady", steady)
	doomedHost, doomedServer := w.serveSSH("doomed", doomed)
	w = w.with("PARALLEL_SSH=ssh -F " + w.write("~/ssh_config", steadyHost+doomedHost))
	w.write("../hosts", "1/steady\n1/doomed\n")
	names := []string{"one", "two", "three", "four", "it's five"}
	var report string
	for i, name := range names {
		cue := fmt.Sprint("TASK-", i)
		w.write(fmt.Sprintf("../tasks/%d %s.md", i, name), cue)
		steady.model.On(cue, bash(fmt.Sprintf("echo done >file%d", i)), say("FINISHED-"+cue))
		report += fmt.Sprintf("%d %s\tcompleted\n", i, name)
	}
	doomed.model.On("TASK-", bash("touch ~/begun; sleep 1000"))

	fleet := []string{repo + "/examples/fleet/fleet.sh", "../hosts", "../tasks", "--allowed-tools", "Bash",
		"Edit(./**)"}
	running := w.begin("", "sh", fleet...)
	t.Cleanup(func() { t.Log("the first pass said: ", running.stderr.String()) })
	doomed.awaitFile("~/begun")
	w.must(doomedServer.Kill())
	for _, pid := range doomed.processes() {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	running.wait()
	w.equal(w.feed("", "sh", fleet...).ok().stdout, report)

	w.equal(len(steady.model.Requests()), 2*len(names)) // each task ran to its end once
	w.equal(w.perclst("list", "--label", "fleet", "--jq", "length").ok().line(), strconv.Itoa(len(names)))
	w.equal(w.sh(`for patch in ../tasks/*/changes.patch; do git apply "$patch"; done; ls | xargs`).ok().line(),
		"file0 file1 file2 file3 file4")
	w.contains(w.ask("4 it's five", "and now?").Conversation(), "FINISHED-TASK-4")
}
