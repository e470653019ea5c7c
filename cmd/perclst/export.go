package main

import (
	"context"
	"io"
	"os"

	"perclst/lib/bundle"
	"perclst/lib/disk"
	"perclst/lib/transcript"
)

type exportCommand struct {
	Output   string   `short:"o" long:"output" value-name:"FILE" description:"write the bundle here, not to stdout"`
	Redact   bool     `long:"redact" description:"take secrets out, as perclst-transcript redact does"`
	Patterns []string `long:"pattern" value-name:"REGEXP" description:"redact this too; may be repeated"`
	output
}

func (c *exportCommand) run(a *app, args []string) error {
	if c.Output == "" && (a.json || a.style.Terminal) {
		return a.line.Usagef("a bundle is a tar file: redirect it, or give --output")
	}
	records, err := a.sessions(args)
	if err != nil {
		return err
	}
	var redactor *transcript.Redactor
	if c.Redact || c.Patterns != nil {
		redactor, err = transcript.NewRedactor(c.Patterns)
		if err != nil {
			return err
		}
	}
	a.work().WarnOfUnexported(context.Background(), records)
	write := func(w io.Writer) error {
		_, stop := a.progress("exporting", 0)
		defer stop()
		return bundle.Export(w, a.Store, records, redactor, a.Log)
	}
	if c.Output == "" {
		return write(os.Stdout)
	}
	if info, err := os.Stat(c.Output); err == nil && !info.Mode().IsRegular() {
		return a.line.Usagef("--output %s is not a plain file; redirect stdout instead", c.Output)
	}
	if err := disk.Replace(c.Output, write); err != nil {
		return err
	}
	return a.printSessions(records)
}
