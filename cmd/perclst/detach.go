package main

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
	"perclst/lib/run"
	"perclst/lib/tty"
)

// detachedVariable tells a process that it is the detached copy, with descriptors 3 and 4 leading to the original.
const detachedVariable = "PERCLST_DETACHED"

type detachFlag struct {
	Detach bool `short:"d" long:"detach" description:"print the id and return, leaving it to run"`
}

func (f *detachFlag) detaches() bool { return f.Detach }

// launch runs the same command in a session of its own. That copy has our
// streams until it has checked its arguments, so it reports its own errors.
// It has no terminal, so until then we ask its questions for it.
func launch(name string, argv []string, log *fault.Log) error {
	readEnd, writeEnd, err := os.Pipe()
	if err != nil {
		return err
	}
	theirAnswers, answers, err := os.Pipe()
	if err != nil {
		return err
	}
	cmd := exec.Command(proc.Self())
	cmd.Args = append([]string{"perclst", "--builtin", name}, argv...)
	cmd.Env = append(proc.DetachedEnv(), detachedVariable+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	cmd.ExtraFiles = []*os.File{writeEnd, theirAnswers}
	ctx, _ := cli.Interruptible()
	if err := cmd.Start(); err != nil {
		return err
	}
	writeEnd.Close()
	theirAnswers.Close()
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGTERM) })()
	if serveCopy(ctx, readEnd, answers, log) {
		return nil
	}
	answers.Close() // the copy may be waiting for one
	err = cmd.Wait()
	if ctx.Err() != nil || cmd.ProcessState.ExitCode() < 0 {
		return cmp.Or(context.Cause(ctx), err)
	}
	return fault.Exit(cmd.ProcessState.ExitCode())
}

// fromCopy is what the detached copy tells the original.
type fromCopy struct {
	Question *event.Question `json:"question,omitempty"`
	Running  bool            `json:"running,omitempty"`
}

// serveCopy answers the copy's questions until it runs or ends, and reports whether it runs.
func serveCopy(ctx context.Context, messages io.Reader, answers io.Writer, log *fault.Log) bool {
	decoder := json.NewDecoder(messages)
	for {
		var message fromCopy
		if decoder.Decode(&message) != nil || message.Question == nil {
			return message.Running
		}
		decision, err := tty.Ask(ctx, *message.Question, log)
		if ctx.Err() != nil {
			return false
		}
		if err != nil { // nobody could be asked
			decision = event.Decision{Behavior: event.Deny}
		}
		_ = jsonline.Write(answers, decision) // a copy that has ended shows in the next read
	}
}

// The copy's ends of its pipes to the original. They are made once,
// because a File that is dropped closes its descriptor.
var (
	toOriginal   = sync.OnceValue(func() *os.File { return os.NewFile(3, "to the original") })
	fromOriginal = sync.OnceValue(func() *os.File { return os.NewFile(4, "from the original") })
)

// askOriginal is tty.Ask for the detached copy.
func askOriginal(_ context.Context, question event.Question, _ *fault.Log) (event.Decision, error) {
	var decision event.Decision
	if err := jsonline.Write(toOriginal(), fromCopy{Question: &question}); err != nil {
		return decision, err
	}
	if json.NewDecoder(fromOriginal()).Decode(&decision) != nil {
		return decision, fault.Exit(1) // the original was interrupted, and says so itself
	}
	return decision, nil
}

// isDetachedCopy also hides that from the children.
func isDetachedCopy() bool {
	if os.Getenv(detachedVariable) == "" {
		return false
	}
	syscall.CloseOnExec(3)
	syscall.CloseOnExec(4)
	return os.Unsetenv(detachedVariable) == nil
}

// letGo prints the run's id, gives up the user's streams, and lets the original process exit.
func (a *app) letGo(id string, described any) {
	if err := a.report(described, "%s", id); err != nil {
		a.Log.Warn("not_printed", "%s is running, but its id could not be printed: %v", id, err)
	}
	a.Log.Plain = false
	null, _ := os.OpenFile(os.DevNull, os.O_RDWR, 0) // it is always there
	stderr, err := disk.Open(run.LogOf(a.Store, id).StderrPath(), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		stderr = null
	}
	for descriptor, file := range []*os.File{null, null, stderr} {
		_ = unix.Dup2(int(file.Fd()), descriptor) // both are open
	}
	_ = jsonline.Write(toOriginal(), fromCopy{Running: true}) // the original may have been killed
	toOriginal().Close()
	fromOriginal().Close()
}
