package run

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"os"
	"syscall"

	"github.com/tidwall/gjson"

	"perclst/lib/claude"
	"perclst/lib/event"
	"perclst/lib/jsonline"
	"perclst/lib/proc"
)

// spawner is a running perclst-spawn.
type spawner struct {
	child    *proc.Child
	line     *line
	stderr   *proc.Stderr
	messages *relay
}

// spawn runs perclst-spawn to its end, and fills in result. It holds the prompt back until ready closes.
func (r *Job) spawn(
	ctx context.Context, ready <-chan struct{}, messages *relay, result *event.Result, onEvent func(event.Event),
) error {
	request := r.Request
	owner := proc.OwnerOf(ctx)
	if owner == nil {
		owner = proc.NewOwner(request.KeepProcesses)
		defer owner.End()
	} else {
		request.KeepProcesses = true // for the pipeline's later tasks; they end with it
	}
	encoded, err := jsonline.Marshal(request)
	if err != nil {
		return err
	}
	s, err := r.startSpawner(owner)
	if err != nil && ctx.Err() != nil { // the same Ctrl-C has hit both
		return context.Cause(ctx)
	}
	if err != nil {
		return err
	}
	defer s.close()
	s.messages = messages
	go func() {
		s.line.open(ctx, encoded, ready)
		messages.forward(ctx, s.line)
	}()
	defer context.AfterFunc(ctx, s.stop)()

	err = s.wait(result, func(e event.Event) {
		onEvent(e)
		if e.Type == event.Turn && ctx.Err() == nil {
			go s.line.send(event.Control{Type: event.Begin}) // its input may be full until we read on
		}
	})
	if err == nil {
		return nil
	}
	s.child.End() // what a failed task left running is of no use to later ones
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *Job) startSpawner(owner *proc.Owner) (*spawner, error) {
	path, err := proc.Plumbing("perclst-spawn")
	if err != nil {
		return nil, err
	}
	stderr := &proc.Stderr{OnMessage: r.env.Log.Send}
	child, stdin, err := proc.Command{
		Path: path, Env: []string{event.ControlVariable + "=1", event.InboxVariable + "=" + r.Record.ID},
		Owner: owner, Foreground: true, Stderr: stderr, Files: []*os.File{r.claim.File},
	}.StartWithInput()
	if err != nil {
		return nil, err
	}
	return &spawner{child: child, line: newLine(stdin), stderr: stderr}, nil
}

func (s *spawner) close() {
	s.child.Output.Close()
	s.line.stdin.Close()
}

func (s *spawner) stop() {
	if !s.line.send(event.Control{Type: event.Stop}) {
		s.child.Signal(syscall.SIGTERM)
	}
	if !s.child.ExitsWithin(5 * proc.Grace) {
		s.child.Signal(syscall.SIGKILL)
	}
}

// wait returns nil only if the program both said that the run was completed and exited well.
func (s *spawner) wait(result *event.Result, onEvent func(event.Event)) error {
	err := s.readEvents(result, onEvent)
	if err != nil {
		s.child.Terminate()
		return err
	}
	<-s.child.Done
	switch {
	case s.child.Err == nil && result.Status == event.Completed:
		return nil
	case result.Err() != nil:
		return result.Err()
	case s.child.Err != nil:
		return s.stderr.Failure("perclst-spawn", s.child.Err)
	}
	return s.stderr.Failure("perclst-spawn", errors.New("no result"))
}

// readEvents passes over a line that is no event, but a result that cannot be read is an error.
func (s *spawner) readEvents(result *event.Result, onEvent func(event.Event)) error {
	lines := bufio.NewScanner(s.child.Output)
	lines.Buffer(make([]byte, 64<<10), claude.MaxLine)
	for lines.Scan() {
		if gjson.GetBytes(lines.Bytes(), "type").Str == string(event.Ended) {
			s.line.stdin.Close() // a filter in front of the program, such as tee, ends only with its input
			if err := json.Unmarshal(lines.Bytes(), result); err != nil {
				return err
			}
			continue
		}
		var e event.Event
		if err := json.Unmarshal(lines.Bytes(), &e); err != nil {
			continue
		}
		if !s.line.hear(e) && !s.messages.hear(e) {
			onEvent(e)
		}
	}
	return lines.Err()
}
