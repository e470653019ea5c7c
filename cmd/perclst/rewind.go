package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"perclst/lib/cli"
	"perclst/lib/disk"
	"perclst/lib/render"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/text"
	"perclst/lib/transcript"
	"perclst/lib/workspace"
)

type rewindCommand struct {
	List   bool   `long:"list" description:"list the turns and their numbers instead"`
	Length int    `long:"length" value-name:"N" base:"10" default:"120" description:"with --list, cut texts to N characters (default 120; 0 for whole)"`
	Name   string `short:"n" long:"name" value-name:"NAME" description:"name the new session"`
	Files  bool   `long:"files" description:"also undo what the dropped turns changed in the files"`
	undoFlags
	output
}

type rewindRow struct {
	Index  int       `json:"index"`
	Prompt string    `json:"prompt"`
	Answer string    `json:"answer"`
	Time   time.Time `json:"time"`
	Files  []string  `json:"files"`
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
		return a.line.Usagef("N must be a number from perclst rewind --list, not %q", args[1])
	}
	parent, err := a.session(args[0])
	if err != nil {
		return err
	}
	var undo *workspace.Write
	if c.Files {
		claim, err := a.Store.Claim(parent) // its agent must not be writing them
		if err != nil {
			return err
		}
		defer claim.Release()
		ctx, _ := cli.Interruptible() // Ctrl-C does not reach git by itself
		effect, err := effectOfDropped(ctx, a, parent, drop)
		if err != nil {
			return err
		}
		defer effect.Close()
		undo, err = c.planReversal(ctx, a, effect, fmt.Sprint("rewind ", parent.ID, " ", drop))
		if undo == nil {
			return err
		}
	}
	_, stop := a.progress("rewinding", 0)
	record, err := a.Store.Rewind(parent, drop, c.Name)
	if stop(); err != nil {
		return err
	}
	var files *filesUndone
	if undo != nil {
		if files, err = a.applyUndo(undo); err != nil {
			return cmp.Or(err, a.Store.Abandon(record))
		}
	}
	return a.report(struct {
		SessionID string `json:"session_id"`
		sessionView
		Dropped int `json:"dropped_turns"`
		*filesUndone
	}{record.ID, viewOf(record), drop, files}, "%s", record.ID)
}

func effectOfDropped(ctx context.Context, a *app, parent *session.Record, drop int) (*snapshot.Effect, error) {
	_, tree, err := read(a, parent.ID, (*transcript.File).Tree)
	if err == nil {
		err = tree.CheckDrop(drop)
	}
	if err != nil {
		return nil, err
	}
	store, turns, err := a.snapshotsOf(parent, tree, drop-1, 0)
	if err != nil {
		return nil, err
	}
	if len(turns) == 0 {
		return &snapshot.Effect{Root: parent.WorkingDir}, nil
	}
	return store.Effect(ctx, turns)
}

// withOthers adds the paths that files lacks.
func withOthers(files, paths []string) []string {
	listed := map[string]bool{}
	for _, file := range files {
		listed[disk.Real(file)] = true
	}
	return append(files, slices.DeleteFunc(paths, func(path string) bool { return listed[path] })...)
}

func (c *rewindCommand) list(a *app, reference string) error {
	record, tree, err := read(a, reference, (*transcript.File).Tree)
	if err != nil {
		return err
	}
	snapshots := snapshot.Open(a.Store.Home, record.Family())
	var rows []rewindRow
	for index := range tree.Rewindable() {
		turn, err := tree.Turn(index, transcript.Changes)
		if err != nil {
			return err
		}
		if recorded, found := snapshots.Load(turn.PromptID); found { // it knows what Bash changed too
			turn.Files = withOthers(turn.Files, recorded.Paths())
		}
		rows = append(rows, rewindRow{index, text.Head(turn.Prompt, c.Length), text.Head(turn.Answer, c.Length), turn.Time, turn.Files})
	}
	err = table(a, rows, []string{"N", "TIME", "PROMPT", "ANSWER", "FILES"}, func(row rewindRow) []string {
		files := slices.Clone(row.Files)
		for i, file := range files {
			if relative, inside := disk.Within(record.WorkingDir, file); inside {
				files[i] = relative
			}
		}
		return []string{strconv.Itoa(row.Index), render.Clock(row.Time), row.Prompt, row.Answer, strings.Join(files, ", ")}
	})
	if a.style.Terminal && !a.json {
		fmt.Println(a.style.Dim(fmt.Sprintf("Rewinding by N continues after row N's answer; %d starts over.", len(rows))))
	}
	return err
}
