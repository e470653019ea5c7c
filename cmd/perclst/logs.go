package main

import (
	"context"
	"os"

	"perclst/lib/pipeline/view"
)

// logsCommand is the one command where -f is not --format, as in tail and docker logs.
type logsCommand struct {
	Follow bool   `short:"f" long:"follow" description:"keep printing until the run ends"`
	Format string `long:"format" value-name:"FORMAT" description:"text (default) or json"`
	JQ     string `long:"jq" value-name:"EXPR" description:"filter the JSON output; strings print raw"`
}

func (c *logsCommand) format() *output { return &output{c.Format, c.JQ} }

func (c *logsCommand) run(a *app, args []string) error {
	target, err := a.finder().Find(args[0])
	if err != nil {
		return err
	}
	reader, err := target.Open(a.Log)
	if err != nil {
		return err
	}
	defer reader.Close()
	story := view.NewLog(a.style)
	show := func(line []byte) error {
		if a.json {
			return a.printEncoded(line)
		}
		_, err := os.Stdout.WriteString(story.Line(line))
		return err
	}
	if c.Follow {
		return reader.Follow(context.Background(), show)
	}
	_, err = reader.CatchUp(show)
	return err
}
