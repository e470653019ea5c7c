package main

import (
	"perclst/lib/cli"
	"perclst/lib/fault"
	"perclst/lib/text"
	"perclst/lib/workspace"
)

// filesUndone is what putting files back did. Each status is what had happened to the file, which is now reversed.
type filesUndone struct {
	Files       []workspace.File `json:"files"`
	UndoCommand string           `json:"undo_command,omitempty"`
}

func undoneBy(write *workspace.Write) *filesUndone {
	reverse := map[string]string{"added": "deleted", "deleted": "added", "modified": "modified"}
	done := &filesUndone{Files: []workspace.File{}}
	for _, file := range write.Files {
		file.Status = reverse[file.Status]
		done.Files = append(done.Files, file)
	}
	return done
}

// planUndo checks a change that puts files back. For a dry run it prints the plan and returns nil.
func (f undoFlags) planUndo(a *app, change workspace.Change) (*workspace.Write, error) {
	change.Force = f.Force
	write, err := workspace.Plan(a.Store.Home, change)
	if err != nil {
		return nil, err
	}
	if f.DryRun {
		return nil, a.printUndoPlan(undoneBy(write))
	}
	err = write.Conflicts()
	if err != nil && write.Forceable() {
		return nil, fault.AsError(err).WithHint("--force overwrites them, and saves what it replaces")
	}
	if err != nil {
		return nil, err
	}
	return write, nil
}

func (a *app) printUndoPlan(plan *filesUndone) error {
	if a.json {
		return a.print(plan)
	}
	return table(a, plan.Files, []string{"FILE", "WAS", ""}, func(file workspace.File) []string {
		if file.Conflict {
			return []string{file.Path, file.Status, "changed since"}
		}
		return []string{file.Path, file.Status, ""}
	})
}

// applyUndo puts the files back, and says how to undo that.
func (a *app) applyUndo(write *workspace.Write) (*filesUndone, error) {
	cli.Interruptible() // from here on Ctrl-C cannot leave half of the files put back
	id, err := write.Apply()
	if err != nil {
		return nil, err
	}
	for _, interrupted := range write.Interrupted {
		a.warnInterrupted(interrupted, "this work tree")
	}
	done := undoneBy(write)
	if id != "" {
		done.UndoCommand = workspace.UndoCommand(id)
	}
	count := text.Count(len(done.Files), "file")
	switch {
	case id == "":
		a.Log.Notice("files_restored", "No file had to be put back.")
	case len(done.Files) == 0:
		a.Log.Notice("files_restored", "The files were already put back. To undo that: %s", done.UndoCommand)
	default:
		a.Log.Notice("files_restored", "Put back %s. To undo that: %s", count, done.UndoCommand)
	}
	return done, nil
}

func (a *app) warnInterrupted(id, tree string) {
	a.Log.Warn("interrupted_write", "a write to %s was interrupted; to undo it: %s", tree, workspace.UndoCommand(id))
}
