package main

import (
	"fmt"
	"os"

	"perclst/lib/event"
	"perclst/lib/overview"
	"perclst/lib/session"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

type analyzeCommand struct {
	Detail bool `long:"print-detail" description:"also print every turn"`
	output
}

// analysisView is an analysis as JSON.
type analysisView struct {
	SessionID       string       `json:"session_id"`
	ClaudeSessionID string       `json:"claude_session_id"`
	Name            *string      `json:"name"`
	WorkingDir      string       `json:"working_dir"`
	Procedure       *string      `json:"procedure"`
	Status          event.Status `json:"status"`
	*transcript.Analysis
	Detail []*transcript.Turn `json:"turns,omitempty"`
}

func (c *analyzeCommand) run(a *app, args []string) error {
	record, analysis, err := read(a, args[0], (*transcript.File).Analyze)
	if err != nil {
		return err
	}
	overview.UpdateCost(a.Store, record, analysis.Stats)
	if a.json {
		return c.printJSON(a, record, analysis)
	}
	page, err := a.style.Analysis(analysis)
	if err != nil {
		return err
	}
	title := a.style.Accent(text.Safe("Session " + record.Title()))
	about := text.Safe(fmt.Sprintf("(%s) in %s", record.Metadata.Status, record.WorkingDir))
	if _, err := fmt.Printf("%s %s\n%s", title, about, page); err != nil {
		return err
	}
	if !c.Detail {
		return nil
	}
	fmt.Println()
	format := func(turn *transcript.Turn) ([]byte, error) { return []byte(a.style.Turn(turn, 0)), nil }
	return analysis.Tree.WriteTurns(os.Stdout, analysis.Tree.Indexes(), transcript.Everything, format)
}

func (c *analyzeCommand) printJSON(a *app, record *session.Record, analysis *transcript.Analysis) error {
	view := analysisView{
		SessionID: record.ID, ClaudeSessionID: record.ClaudeSessionID, Name: text.OrNull(record.Name),
		WorkingDir: record.WorkingDir, Procedure: text.OrNull(record.Procedure), Status: record.Metadata.Status,
		Analysis: analysis,
	}
	if !c.Detail {
		return a.print(view)
	}
	for _, index := range analysis.Tree.Indexes() {
		turn, err := analysis.Tree.Turn(index, transcript.Everything)
		if err != nil {
			return err
		}
		view.Detail = append(view.Detail, turn)
	}
	return a.print(view)
}
