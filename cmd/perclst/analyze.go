package main

import (
	"fmt"
	"os"

	"perclst/lib/event"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type analyzeCommand struct {
	Detail bool `long:"print-detail" description:"also print every turn"`
	output
}

func (c *analyzeCommand) run(a *app, args []string) error {
	record, analysis, err := read(a, args[0], (*transcript.File).Analyze)
	if err != nil {
		return err
	}
	tree := analysis.Tree
	if a.json {
		var turns []*transcript.Turn
		for _, index := range tree.Indexes() {
			if !c.Detail {
				break
			}
			turn, err := tree.Turn(index, transcript.Everything)
			if err != nil {
				return err
			}
			turns = append(turns, turn)
		}
		return a.print(struct {
			SessionID       string       `json:"session_id"`
			ClaudeSessionID string       `json:"claude_session_id"`
			Name            *string      `json:"name"`
			WorkingDir      string       `json:"working_dir"`
			Procedure       *string      `json:"procedure"`
			Status          event.Status `json:"status"`
			*transcript.Analysis
			Detail []*transcript.Turn `json:"turns,omitempty"`
		}{record.ID, record.ClaudeSessionID, text.OrNull(record.Name), record.WorkingDir, text.OrNull(record.Procedure), record.Metadata.Status, analysis, turns})
	}
	page, err := a.style.Analysis(analysis)
	if err != nil {
		return err
	}
	_, err = fmt.Printf("%s %s\n%s", a.style.Accent(text.Safe("Session "+record.Title())), text.Safe("("+string(record.Metadata.Status)+") in "+record.WorkingDir), page)
	if err != nil || !c.Detail {
		return err
	}
	fmt.Println()
	return tree.WriteTurns(os.Stdout, tree.Indexes(), transcript.Everything, func(turn *transcript.Turn) ([]byte, error) {
		return []byte(a.style.Turn(turn, 0)), nil
	})
}
