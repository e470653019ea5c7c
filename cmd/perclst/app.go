package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/fault"
	"perclst/lib/jq"
	"perclst/lib/jsonline"
	"perclst/lib/render"
	"perclst/lib/run"
	"perclst/lib/session"
	"perclst/lib/text"
)

// output is the flags that every command has.
type output struct {
	Format string `short:"f" long:"format" value-name:"FORMAT" description:"text (default) or json; for show, also markdown"`
	JQ     string `long:"jq" value-name:"EXPR" description:"filter the JSON output; strings print raw"`
}

func (o *output) format() *output { return o }

// app is what a command runs in.
type app struct {
	run.Env
	line  cli.Command
	dash  int // the index of the first argument that came after "--"
	style render.Style
	json  bool
	query *jq.Query

	launcher *run.Launcher // set in the detached copy of a command
}

func (c command) execute(argv []string, log *fault.Log) error {
	flags := c.new()
	a := &app{Env: run.Env{Log: log, Ask: askHere}, line: c.line(flags)}
	args, dash, err := a.line.Parse(argv)
	o := flags.format()
	a.dash, a.json = dash, o.JQ != "" || cli.Spelling(o.Format, []string{"json"}) == "json"
	log.Plain = log.Plain && !a.json
	if err != nil {
		return err
	}
	formats := []string{"text", "json"}
	if c.name == "show" {
		formats = append(formats, "markdown")
	}
	if err := config.Choose(&o.Format, formats); err != nil {
		return a.line.Usagef("--format %v", err)
	}
	if o.JQ != "" {
		if a.query, err = jq.Compile(o.JQ); err != nil {
			return err
		}
	}
	if d, ok := flags.(interface{ detaches() bool }); ok && d.detaches() {
		a.launcher = run.TakeLauncher()
		if a.launcher == nil {
			ctx, _ := cli.Interruptible()
			return run.Detach(ctx, append([]string{"perclst", "--builtin", c.name}, argv...), log)
		}
		a.Ask = a.launcher.Ask
	}
	// These must work when nothing else does.
	if !slices.Contains([]string{"help", "version", "doctor", "completion", "trust"}, c.name) {
		if err := a.open(); err != nil {
			return err
		}
	}
	return flags.run(a, args)
}

// open loads the config and the store.
func (a *app) open() (err error) {
	if a.Dir, err = config.WorkingDir(); err != nil {
		return fmt.Errorf("the current directory is gone: %w", err)
	}
	if a.Config, err = config.Load(a.Dir, a.Log); err != nil {
		return err
	}
	a.Store, a.style = session.Open(a.Config, a.Log), render.StyleOf(os.Stdout, a.Config)
	return nil
}

func (a *app) session(reference string) (*session.Record, error) {
	return a.Store.Resolve(reference, a.Config.Checkout)
}

// print writes value as JSON, through --jq if that was given.
func (a *app) print(value any) error {
	line, err := jsonline.Marshal(value)
	if err != nil {
		return err
	}
	return a.printEncoded(line)
}

func (a *app) printEncoded(line []byte) error {
	var failure error
	if a.query != nil {
		if line, failure = a.query.Append(nil, bytes.TrimSpace(line)); render.IsTerminal(os.Stdout) {
			line = []byte(text.Safe(string(line)))
		}
	}
	if _, err := os.Stdout.Write(line); err != nil {
		return err
	}
	return failure
}

// report prints value as JSON, or else a sentence.
func (a *app) report(value any, format string, args ...any) error {
	if a.json {
		return a.print(value)
	}
	_, err := fmt.Println(text.Safe(fmt.Sprintf(format, args...)))
	return err
}

// table prints items as a JSON array, or else one row for each.
func table[T any](a *app, items []T, header []string, row func(T) []string) error {
	if a.json {
		return a.print(jsonline.List(items))
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	return a.style.Table(os.Stdout, header, rows)
}

// printStream is print for JSON that may be too large to hold. Only --jq needs it whole.
func (a *app) printStream(write func(io.Writer) error) error {
	if a.query == nil {
		return write(os.Stdout)
	}
	var whole bytes.Buffer
	if err := write(&whole); err != nil {
		return err
	}
	return a.printEncoded(whole.Bytes())
}

// sessions resolves several references, leaving out repeats.
func (a *app) sessions(references []string) ([]*session.Record, error) {
	var records []*session.Record
	for _, reference := range references {
		record, err := a.session(reference)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(records, func(r *session.Record) bool { return r.ID == record.ID }) {
			records = append(records, record)
		}
	}
	return records, nil
}
