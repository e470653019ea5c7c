package main

import (
	"os"

	"perclst/lib/run"
)

// stdinFlags say what becomes of input that is piped in beside a prompt.
type stdinFlags struct {
	Stdin   bool `long:"stdin" description:"wait without limit for piped input"`
	NoStdin bool `long:"no-stdin" description:"leave stdin alone, as a while read loop needs"`

	silent *run.SilentInput
}

// addInput gives the model what is on stdin, as data.
func (f *stdinFlags) addInput(a *app, o *run.Options) (err error) {
	if f.Stdin && f.NoStdin {
		return a.line.Usagef("--stdin contradicts --no-stdin")
	}
	if f.NoStdin {
		return nil
	}
	f.silent, err = a.AddInput(o, os.Stdin, f.Stdin)
	return err
}
