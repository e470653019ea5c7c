package run

import (
	"context"
	"os"
	"strings"
	"time"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/text"
)

// firstByteWait is how long claude itself waits for piped input.
const firstByteWait = 3 * time.Second

// SilentInput is a pipe that had sent nothing when the wait for it ended.
type SilentInput struct{ input *cli.Input }

// AddInput adds what is piped to stdin to the options' data. Unless patient, it leaves a terminal
// alone and waits only a moment for the first byte. If none comes, it returns the input to be watched.
func (env Env) AddInput(o *Options, stdin *os.File, patient bool) (*SilentInput, error) {
	if !patient && !cli.IsRedirected(stdin) {
		return nil, nil
	}
	input, err := cli.OpenInput(stdin)
	if err != nil {
		return nil, err
	}
	if !patient && !input.Await(firstByteWait) {
		env.Log.Warn("no_stdin", "nothing came on stdin in %v, so the run goes on without it; "+
			"--stdin waits for it, and --no-stdin does not wait", firstByteWait)
		return &SilentInput{input}, nil
	}
	ctx, cancel := o.Limits.Over(env.Config.Limits).Deadline(context.Background())
	defer cancel()
	content, err := input.Read(ctx, cli.MaxRequest/2)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(content) != "" {
		piped := "This came on standard input:\n" + text.Fenced(strings.TrimSuffix(content, "\n"))
		o.Data = strings.TrimSpace(o.Data + "\n\n" + piped)
	}
	return nil, nil
}

// StopOnData waits for the input, and stops a run that began without it if it has data after all.
func (s *SilentInput) StopOnData(stop context.CancelCauseFunc) {
	if s.input.Await(-1) && s.input.HasData() {
		stop(fault.Errorf(fault.InvalidInput, "input came on stdin after the run had begun without it").
			WithHint("pass --stdin to wait for it, or --no-stdin to leave it alone"))
	}
}
