// Command perclst-touched lists the turns, in this project's sessions, that wrote a file.
package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"perclst/lib/cli"
	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

func main() { os.Exit(cli.Run(run)) }

func run(log *fault.Log) error {
	command := cli.Command{Name: "perclst touched", Args: "FILE", Summary: "List the turns that wrote FILE"}
	args, _, err := command.Parse(os.Args[1:])
	if err != nil {
		return err
	}
	file, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	file = disk.Real(file)
	c, err := config.Load(filepath.Dir(file), log)
	if err != nil {
		return err
	}
	store := session.Open(c, log)
	records, err := store.Select(session.Filter{Project: c.Project()}.Matches)
	for _, record := range records {
		if err := report(store, record, file); err != nil {
			log.Warn("transcript_not_read", "%v", err)
		}
	}
	return err
}

func report(store *session.Store, record *session.Record, file string) error {
	f, err := store.OpenTranscript(record)
	if err != nil {
		return err
	}
	defer f.Close()
	tree, err := f.Tree()
	if err != nil {
		return err
	}
	for _, index := range tree.Indexes() {
		turn, err := tree.Turn(index, transcript.Changes)
		if err != nil {
			return err
		}
		if slices.Contains(turn.Files, file) {
			fmt.Printf("%s\t%d\t%s\n", text.Line(record.Title(), 0), index, text.Line(turn.Prompt, 80))
		}
	}
	return nil
}
