package main

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/jq"
	"perclst/lib/jsonline"
	"perclst/lib/render"
	"perclst/lib/text"
)

// output is the flags that every command has.
type output struct {
	Format string `short:"f" long:"format" value-name:"FORMAT" description:"text (default), json, or show's markdown"`
	JQ     string `long:"jq" value-name:"EXPR" description:"filter the JSON output; strings print raw"`
}

func (o *output) format() *output { return o }

func (o *output) wantsJSON() bool {
	return o.JQ != "" || cli.Spelling(o.Format, []string{"json"}) == "json"
}

// chooseOutput checks --format against the command's formats, and compiles --jq.
func (a *app) chooseOutput(o *output, formats []string) (err error) {
	if err := config.Choose(&o.Format, formats); err != nil {
		return a.line.Usagef("--format %v", err)
	}
	if o.JQ != "" {
		a.query, err = jq.Compile(o.JQ)
	}
	return err
}

// print writes value as JSON, through --jq if that was given.
func (a *app) print(value any) error {
	line, err := jsonline.Marshal(value)
	if err != nil {
		return err
	}
	return a.printEncoded(line)
}

// printEncoded writes what --jq gave before it failed, as jq does.
func (a *app) printEncoded(line []byte) error {
	if a.query == nil {
		_, err := os.Stdout.Write(line)
		return err
	}
	filtered, queryErr := a.query.Append(nil, bytes.TrimSpace(line))
	if render.IsTerminal(os.Stdout) {
		filtered = []byte(text.Safe(string(filtered)))
	}
	if _, err := os.Stdout.Write(filtered); err != nil {
		return err
	}
	return queryErr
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
