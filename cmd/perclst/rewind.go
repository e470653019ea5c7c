package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/history"
	"perclst/lib/render"
	"perclst/lib/transcript"
)

type rewindCommand struct {
	List  bool   `long:"list" description:"list the turns and their numbers instead"`
	Name  string `short:"n" long:"name" value-name:"NAME" description:"name the new session"`
	Files bool   `long:"files" description:"also undo what the dropped turns changed in the files"`

	Length int `long:"length" value-name:"N" base:"10" default:"120" description:"cut listed texts (120; 0 for whole)"`
	undoFlags
	output
}

type rewoundView struct {
	SessionID string `json:"session_id"`
	sessionView
	Dropped int `json:"dropped_turns"`
	*history.Undone
}

func (c *rewindCommand) run(a *app, args []string) error {
	switch {
	case !c.Files && (c.DryRun || c.Force):
		return a.line.Usagef("--dry-run and --force go with --files")
	case c.List && len(args) == 1:
		return c.list(a, args[0])
	case c.List || len(args) == 1:
		return a.line.Usagef("give either N or --list")
	}
	drop, err := strconv.Atoi(args[1])
	if err != nil {
		return a.line.Usagef(history.NotATurn, args[1])
	}
	parent, err := a.session(args[0])
	if err != nil {
		return err
	}
	ctx := context.Background()
	if c.Files || parent.HasWorktree() {
		ctx, _ = cli.Interruptible() // Ctrl-C must reach git, and must not stop a write halfway
	}
	options := history.RewindOptions{Drop: drop, Name: c.Name, Files: c.Files, Undo: history.UndoOptions(c.undoFlags)}
	_, stopProgress := a.progress("rewinding", 0)
	rewound, err := a.history().Rewind(ctx, parent, options)
	stopProgress()
	if err != nil {
		return err
	}
	if c.DryRun {
		return a.printUndoPlan(rewound.Undone)
	}
	record := rewound.Session
	return a.report(rewoundView{record.ID, viewOf(record), drop, rewound.Undone}, "%s", record.ID)
}

func (c *rewindCommand) list(a *app, reference string) error {
	record, tree, err := read(a, reference, (*transcript.File).Tree)
	if err != nil {
		return err
	}
	points, err := a.history().Points(record, tree, c.Length)
	if err != nil {
		return err
	}
	err = table(a, points, []string{"N", "TIME", "PROMPT", "ANSWER", "FILES"}, func(point history.Point) []string {
		files := strings.Join(shortPaths(a.Store.AgentDir(record), point.Files), ", ")
		return []string{strconv.Itoa(point.Index), render.Clock(point.Time), point.Prompt, point.Answer, files}
	})
	if err != nil || !a.style.Terminal || a.json {
		return err
	}
	help := fmt.Sprintf("Rewinding by N continues after row N's answer; %d starts over.", len(points))
	_, err = fmt.Println(a.style.Dim(help))
	return err
}

// shortPaths makes the paths inside dir relative to it.
func shortPaths(dir string, paths []string) []string {
	short := slices.Clone(paths)
	for i, path := range short {
		if relative, inside := disk.Within(dir, path); inside {
			short[i] = relative
		}
	}
	return short
}
