package run

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"perclst/lib/disk"
	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
	"perclst/lib/tty"
)

// detachedVariable tells a process that it is the detached copy, and that these descriptors lead to its launcher.
const (
	detachedVariable   = "PERCLST_DETACHED"
	messagesDescriptor = 3
	answersDescriptor  = 4
)

// copyMessage is what the detached copy tells its launcher.
type copyMessage struct {
	Question *event.Question `json:"question,omitempty"`
	Running  bool            `json:"running,omitempty"`
}

// Detach runs this program again with argv, in a session of its own, and returns once that copy has begun its run.
// Until then the copy has our streams, so it reports its own errors. It has no terminal, so we ask its questions.
func Detach(ctx context.Context, argv []string, log *fault.Log) error {
	messages, theirMessages, err := os.Pipe()
	if err != nil {
		return err
	}
	defer messages.Close()
	theirAnswers, answers, err := os.Pipe()
	if err != nil {
		theirMessages.Close()
		return err
	}
	defer answers.Close()
	process, err := proc.StartDetached(argv, []string{detachedVariable + "=1"}, theirMessages, theirAnswers)
	theirMessages.Close()
	theirAnswers.Close()
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { _ = process.Signal(syscall.SIGTERM) })()

	running := serveCopy(ctx, messages, answers, log)
	if running {
		return nil
	}
	answers.Close() // the copy may be waiting for one
	state, err := process.Wait()
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return err
	case !state.Exited():
		return fmt.Errorf("the run ended before it began (%v)", state)
	}
	return fault.Exit(state.ExitCode())
}

// serveCopy answers the copy's questions until it runs or ends, and reports whether it runs.
func serveCopy(ctx context.Context, messages io.Reader, answers io.Writer, log *fault.Log) bool {
	decoder := json.NewDecoder(messages)
	for {
		var message copyMessage
		if err := decoder.Decode(&message); err != nil {
			return false
		}
		if message.Question == nil {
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

// Launcher is the process that called Detach, as its copy sees it.
type Launcher struct{ messages, answers *os.File }

// TakeLauncher returns nil unless this process is a detached copy. It hides the launcher
// from children, and so from a second call.
func TakeLauncher() *Launcher {
	if os.Getenv(detachedVariable) == "" {
		return nil
	}
	_ = os.Unsetenv(detachedVariable) // it fails only on Windows
	syscall.CloseOnExec(messagesDescriptor)
	syscall.CloseOnExec(answersDescriptor)
	return &Launcher{
		messages: os.NewFile(messagesDescriptor, "to the launcher"),
		answers:  os.NewFile(answersDescriptor, "from the launcher"),
	}
}

// Ask puts a question on the launcher's terminal.
func (l *Launcher) Ask(_ context.Context, question event.Question, _ *fault.Log) (event.Decision, error) {
	var decision event.Decision
	if err := jsonline.Write(l.messages, copyMessage{Question: &question}); err != nil {
		return decision, err
	}
	if err := json.NewDecoder(l.answers).Decode(&decision); err != nil {
		return decision, fault.Exit(1) // the launcher was interrupted, and says so itself
	}
	return decision, nil
}

// Release gives up the user's streams and lets the launcher exit. From then on stderr goes to the run's log.
func (l *Launcher) Release(running Target) {
	null, _ := os.OpenFile(os.DevNull, os.O_RDWR, 0) // it is always there
	stderr, err := disk.Open(running.log().StderrPath(), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		stderr = null
	}
	for descriptor, file := range []*os.File{null, null, stderr} {
		_ = unix.Dup2(int(file.Fd()), descriptor) // both are open
	}
	_ = jsonline.Write(l.messages, copyMessage{Running: true}) // the launcher may have been killed
	l.messages.Close()
	l.answers.Close()
}
