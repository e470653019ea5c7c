package main

import (
	"bytes"
	"context"
	"os"
	"strings"

	"github.com/tidwall/sjson"

	"perclst/lib/pipeline/view"
	"perclst/lib/run"
	"perclst/lib/text"
)

// logsCommand is the one command where -f is not --format, as in tail and docker logs.
type logsCommand struct {
	Follow bool   `short:"f" long:"follow" description:"keep printing until the runs end"`
	Format string `long:"format" value-name:"FORMAT" description:"text (default) or json"`
	JQ     string `long:"jq" value-name:"EXPR" description:"filter the JSON output; strings print raw"`
}

func (c *logsCommand) format() *output { return &output{c.Format, c.JQ} }

func (c *logsCommand) run(a *app, args []string) error {
	targets, err := a.finder().FindAll(args)
	if err != nil {
		return err
	}
	var readers []*run.Reader
	for _, target := range targets {
		reader, err := target.Open(a.Log)
		if err != nil {
			return err
		}
		defer reader.Close()
		readers = append(readers, reader)
	}
	printers := logPrinters(a, targets)
	if c.Follow {
		printLine := func(index int, line []byte) error { return printers[index].print(line) }
		return run.FollowAll(context.Background(), readers, printLine)
	}
	for i, reader := range readers {
		if _, err := reader.CatchUp(printers[i].print); err != nil {
			return err
		}
	}
	return nil
}

// logPrinter prints the lines of one run.
type logPrinter struct {
	a     *app
	story *view.Log

	// These are set if the lines of several runs are mixed.
	sourceID, source, lead string
}

// logPrinters returns a printer for each target. If there are several, each names its target on every line.
func logPrinters(a *app, targets []run.Target) []logPrinter {
	if len(targets) == 1 {
		return []logPrinter{{a: a, story: view.NewLog(a.style)}}
	}
	const bar = " │ "
	titles := make([]string, len(targets))
	width := 0
	for i, target := range targets {
		titles[i] = text.Line(target.Title(), 0)
		width = max(width, text.Width(titles[i]))
	}
	printers := make([]logPrinter, len(targets))
	for i, title := range titles {
		printers[i] = logPrinter{
			a: a, story: view.NewLog(a.style.Narrowed(width + text.Width(bar))), sourceID: targets[i].ID, source: title,
			lead: a.style.Accent(title) + strings.Repeat(" ", width-text.Width(title)) + a.style.Dim(bar),
		}
	}
	return printers
}

func (p logPrinter) print(line []byte) error {
	if p.a.json {
		return p.printJSON(line)
	}
	var out strings.Builder
	for described := range strings.Lines(p.story.Line(line)) {
		out.WriteString(p.lead + described)
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

func (p logPrinter) printJSON(line []byte) error {
	if p.source == "" {
		return p.a.printEncoded(line)
	}
	line, err := sjson.SetBytes(bytes.TrimSpace(line), "source_id", p.sourceID)
	if err != nil {
		return err
	}
	line, err = sjson.SetBytes(line, "source", p.source)
	if err != nil {
		return err
	}
	return p.a.printEncoded(append(line, '\n'))
}
