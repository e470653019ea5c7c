package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/uuid"
	"golang.org/x/term"

	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/jq"
	"perclst/lib/jsonline"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type verb struct {
	name, summary string
	flags         any
	run           func(io.Writer, *transcript.File) error
}

func verbs(log *fault.Log) []verb {
	var (
		filter transcript.Filter
		trim   transcript.Trim
		cut    cutFlags
		redact redactFlags
		report reportFlags
	)
	repair := func(w io.Writer, f *transcript.File) error { return writeRepaired(w, f, log) }
	return []verb{
		{"stats", "Count turns, tools and tokens, subagents included", &report, report.stats},
		{"turns", "Print a line for each turn, oldest first", &report, report.turns},
		{"filter", "Print the records that match, byte for byte", &filter, filter.Write},
		{"cut", "Print the conversation without its newest turns", &cut, cut.write},
		{"trim", "Print it without images, thinking, duplicate copies and the middle of long tool results",
			&trim, trim.Write},
		{"redact", "Print it without secrets", &redact, redact.write},
		{"check", "Report bad lines, broken parent links and lone surrogates; exit 1 if there are any",
			&report, report.check},
		{"repair", "Print it without the problems that check reports", nil, repair},
	}
}

func serve(argv []string, log *fault.Log) error {
	root := cli.Command{
		Name: "perclst-transcript", Args: "VERB [FILE]",
		Summary: "Read the transcript in FILE or on stdin, and write to stdout.\n\nVerbs:",
	}
	var names []string
	for _, v := range verbs(log) {
		if len(argv) > 0 && argv[0] == v.name {
			return v.execute(argv[1:], log)
		}
		names = append(names, v.name)
		root.Summary += fmt.Sprintf("\n  %-8s%s", v.name, v.summary)
	}
	if _, _, err := root.Parse(argv[:min(1, len(argv))]); err != nil {
		return err
	}
	return fault.Errorf(fault.Usage, "%q is not a verb", argv[0]).
		WithHint(text.Suggest(argv[0], names) + " see: perclst-transcript --help")
}

func (v verb) execute(argv []string, log *fault.Log) error {
	command := cli.Command{Name: "perclst-transcript " + v.name, Args: "[FILE]", Summary: v.summary, Flags: v.flags}
	args, _, err := command.Parse(argv)
	if err != nil {
		return err
	}
	path := "-"
	if len(args) > 0 {
		path = args[0]
	}
	f, err := transcript.Open(path, log)
	if err != nil {
		return err
	}
	defer f.Close()
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		return v.run(os.Stdout, f)
	}
	return v.run(&text.SafeWriter{To: os.Stdout}, f)
}

// reportFlags are those of the verbs that print JSON of their own.
type reportFlags struct {
	JQ jq.Flag `long:"jq" value-name:"EXPR" description:"filter the output; strings print raw"`
}

func (r *reportFlags) encode(value any) ([]byte, error) {
	line, err := jsonline.Marshal(value)
	if err != nil || r.JQ.Query == nil {
		return line, err
	}
	return r.JQ.Append(nil, bytes.TrimSpace(line))
}

// print writes a value. As in jq, an expression that fails still prints the results that came before the failure.
func (r *reportFlags) print(w io.Writer, value any) error {
	line, err := r.encode(value)
	_, writeErr := w.Write(line)
	return errors.Join(err, writeErr)
}

func (r *reportFlags) stats(w io.Writer, f *transcript.File) error {
	counts, err := f.Count()
	if err != nil {
		return err
	}
	return r.print(w, counts.Stats())
}

func (r *reportFlags) turns(w io.Writer, f *transcript.File) error {
	tree, err := f.Tree()
	if err != nil {
		return err
	}
	encode := func(turn *transcript.Turn) ([]byte, error) { return r.encode(turn) }
	return tree.WriteTurns(w, tree.Indexes(), transcript.Everything, encode)
}

type cutFlags struct {
	Drop      int    `long:"drop" value-name:"N" base:"10" required:"true" description:"how many turns to drop"`
	SessionID string `long:"session-id" value-name:"UUID" description:"give the records this session id"`
}

func (c *cutFlags) write(w io.Writer, f *transcript.File) error {
	if c.SessionID != "" && uuid.Validate(c.SessionID) != nil {
		return fault.Errorf(fault.Usage, "--session-id %q is not a UUID", c.SessionID)
	}
	tree, err := f.Tree()
	if err != nil {
		return err
	}
	cut, err := tree.Cut(c.Drop)
	if err != nil {
		return err
	}
	if cut.Empty {
		return fault.Errorf(fault.InvalidInput, "dropping %d of %s leaves nothing that claude can resume",
			c.Drop, text.Count(tree.Len(), "turn"))
	}
	return cut.Write(w, c.SessionID)
}

type redactFlags struct {
	Patterns []string `long:"pattern" value-name:"REGEXP" description:"also redact what this matches; may be repeated"`
}

func (r *redactFlags) write(w io.Writer, f *transcript.File) error {
	redactor, err := transcript.NewRedactor(r.Patterns)
	if err != nil {
		return err
	}
	return redactor.Write(w, f)
}

func (r *reportFlags) check(w io.Writer, f *transcript.File) error {
	problems, err := f.Check()
	if err != nil {
		return err
	}
	err = r.print(w, struct {
		OK       bool                 `json:"ok"`
		Problems []transcript.Problem `json:"problems"`
	}{len(problems) == 0, problems})
	if err == nil && len(problems) > 0 {
		found := text.Count(len(problems), "problem")
		return fault.Errorf(fault.CheckFailed, "%s, the first on line %d", found, problems[0].Line).
			WithHint("write a mended copy with: perclst-transcript repair")
	}
	return err
}

func writeRepaired(w io.Writer, f *transcript.File, log *fault.Log) error {
	problems, err := f.Repair(w)
	for _, problem := range problems {
		log.Warn(problem.Code, "line %d: %s; repaired", problem.Line, problem.Detail)
	}
	return err
}
