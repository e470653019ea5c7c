package main

import (
	"context"
	"os"
	"strings"
	"time"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/run"
	"perclst/lib/text"
)

// firstByteWait is how long claude itself waits for piped input.
const firstByteWait = 3 * time.Second

// stdinFlags say what becomes of input that is piped in beside a prompt.
type stdinFlags struct {
	Stdin   bool `long:"stdin" description:"wait without limit for piped input"`
	NoStdin bool `long:"no-stdin" description:"leave stdin alone, as a while read loop needs"`

	silent *cli.Input // if it had sent nothing when the wait ended
}

// addInput gives the model what is on stdin, as data.
func (f *stdinFlags) addInput(a *app, o *run.Options) error {
	if f.Stdin && f.NoStdin {
		return a.line.Usagef("--stdin contradicts --no-stdin")
	}
	if f.NoStdin || !f.Stdin && !cli.IsRedirected(os.Stdin) {
		return nil
	}
	input, err := cli.OpenInput(os.Stdin)
	if err != nil {
		return err
	}
	if !f.Stdin && !input.Await(firstByteWait) {
		a.Log.Warn("no_stdin", "nothing came on stdin in %v, so the run goes on without it; "+
			"--stdin waits for it, and --no-stdin does not wait", firstByteWait)
		f.silent = input
		return nil
	}
	ctx, cancel := o.Limits.Over(a.Config.Limits).Deadline(context.Background())
	defer cancel()
	content, err := input.Read(ctx, cli.MaxRequest/2)
	if err != nil {
		return err
	}
	if strings.TrimSpace(content) != "" {
		piped := "This came on standard input:\n" + text.Fenced(strings.TrimSuffix(content, "\n"))
		o.Data = strings.TrimSpace(o.Data + "\n\n" + piped)
	}
	return nil
}

// failOnLateInput stops a run that began without its input, once that comes after all.
func (f *stdinFlags) failOnLateInput(stop context.CancelCauseFunc) {
	if f.silent == nil {
		return
	}
	go func() {
		if f.silent.Await(-1) && f.silent.HasData() {
			stop(fault.Errorf(fault.InvalidInput, "input came on stdin after the run had begun without it").
				WithHint("pass --stdin to wait for it, or --no-stdin to leave it alone"))
		}
	}()
}
