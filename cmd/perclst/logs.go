package main

import (
	"context"
	"encoding/json"
	"os"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/view"
	"perclst/lib/render"
	"perclst/lib/text"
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
	agent := render.NewNarrator(a.style, render.Silence{})
	printer := &logPrinter{a: a, agent: agent, tasks: view.Plain{Style: a.style}}
	if c.Follow {
		return reader.Follow(context.Background(), printer.print)
	}
	_, err = reader.CatchUp(printer.print)
	return err
}

type logPrinter struct {
	a     *app
	agent *render.Narrator
	tasks view.Plain
}

func (p *logPrinter) print(line []byte) error {
	if p.a.json {
		return p.a.printEncoded(line)
	}
	describe := p.event
	if event.Type(gjson.GetBytes(line, "type").Str) == event.Ended {
		describe = p.result
	}
	_, err := os.Stdout.WriteString(describe(line))
	return err
}

func (p *logPrinter) event(line []byte) string {
	var e engine.Event
	_ = json.Unmarshal(line, &e) // the fields that fit are still worth showing
	if e.Task == "" {
		return p.agent.Event(e.Event)
	}
	return p.tasks.Event(e)
}

func (p *logPrinter) result(line []byte) string {
	var result event.Result
	if err := json.Unmarshal(line, &result); err != nil {
		return ""
	}
	ending := string(result.Status)
	if result.Error != nil {
		ending += ": " + text.Safe(result.Msg)
	}
	if result.SessionID == "" { // a pipeline's
		return ending + "\n"
	}
	return p.agent.Result(&result) + ending + "\n"
}
