package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"os"
	"time"

	"github.com/tidwall/gjson"

	"perclst/lib/event"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/view"
	"perclst/lib/proc"
	"perclst/lib/render"
	"perclst/lib/run"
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
	id, err := a.runOf(args[0])
	if err != nil {
		return err
	}
	log := run.LogOf(a.Store, id)
	file, err := os.Open(log.EventsPath())
	if err != nil {
		_, failure := log.Result()
		return failure
	}
	defer file.Close()
	printer := &logPrinter{a: a, agent: render.NewRun(a.style, render.Silence{}), tasks: view.Plain{Style: a.style}}
	var partial []byte
	for lines, running := bufio.NewReader(file), true; ; {
		line, err := lines.ReadBytes('\n')
		if partial = append(partial, line...); err == nil {
			if err, partial = printer.print(partial), nil; err != nil {
				return err
			}
			continue
		}
		if !errors.Is(err, io.EOF) {
			return err
		}
		if !running {
			break
		}
		// One more pass after it ends gets what it wrote last.
		if running = a.Store.Holder(id) != nil; running && !c.Follow {
			return nil
		} else if running {
			time.Sleep(pollTime)
		}
	}
	warnings, _ := os.ReadFile(log.StderrPath()) // only a detached run has any
	_, _ = (&proc.Stderr{OnMessage: a.Log.Send}).Write(warnings)
	result, _ := log.Result() // a failed run is no failure of logs
	return printer.print(result)
}

type logPrinter struct {
	a     *app
	agent *render.Run
	tasks view.Plain
}

func (p *logPrinter) print(line []byte) error {
	if !json.Valid(line) {
		return nil // cut short by a full disk
	}
	if p.a.json {
		return p.a.printEncoded(line)
	}
	var e engine.Event
	var result event.Result
	var lines string
	switch {
	case gjson.GetBytes(line, "type").Str != "result":
		if _ = json.Unmarshal(line, &e); e.Task == "" {
			lines = p.agent.Event(e.Event)
		} else {
			lines = p.tasks.Event(e)
		}
	case json.Unmarshal(line, &result) != nil:
	default:
		if lines = string(result.Status); result.SessionID != "" {
			lines = p.agent.Result(&result) + lines
		}
		if result.Error != nil {
			lines += ": " + text.Safe(result.Msg)
		}
		lines += "\n"
	}
	_, err := os.Stdout.WriteString(lines)
	return err
}
