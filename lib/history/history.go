// Package history looks back at a session's turns and takes them back: rewinding, diffs, and undoing a write.
package history

import (
	"context"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/text"
	"perclst/lib/transcript"
)

// History is the past of the sessions in a store. Warnings and notices go to Log.
type History struct {
	Store *session.Store
	Log   *fault.Log
}

// Point is a turn after which a rewound session can continue.
type Point struct {
	Index  int       `json:"index"`
	Prompt string    `json:"prompt"`
	Answer string    `json:"answer"`
	Time   time.Time `json:"time"`
	Files  []string  `json:"files"`
}

// Points lists a session's turns, newest first. Texts are cut to length characters, unless that is 0.
func (h History) Points(record *session.Record, tree *transcript.Tree, length int) ([]Point, error) {
	snapshots := snapshot.Open(h.Store.Home, record.Family())
	var points []Point
	for index := range tree.Rewindable() {
		turn, err := tree.Turn(index, transcript.Changes)
		if err != nil {
			return nil, err
		}
		files := turn.Files
		if recording, found := snapshots.Load(turn.PromptID); found { // it knows what Bash changed too
			files = withOthers(files, recording.Paths())
		}
		points = append(points, Point{
			Index:  index,
			Prompt: text.Head(turn.Prompt, length),
			Answer: text.Head(turn.Answer, length),
			Time:   turn.Time,
			Files:  files,
		})
	}
	return points, nil
}

// withOthers adds the paths that files lacks.
func withOthers(files, paths []string) []string {
	listed := map[string]bool{}
	for _, file := range files {
		listed[disk.Real(file)] = true
	}
	return append(files, slices.DeleteFunc(paths, func(path string) bool { return listed[path] })...)
}

// effectOf sums up the turns from oldest down to newest, by index. Each that used tools must have a snapshot.
func (h History) effectOf(
	ctx context.Context, record *session.Record, tree *transcript.Tree, oldest, newest int,
) (*snapshot.Effect, error) {
	if oldest < newest {
		return &snapshot.Effect{Root: record.WorkingDir}, nil
	}
	recordings, err := h.recordingsOf(record, tree, oldest, newest)
	if err != nil {
		return nil, err
	}
	if recordings == nil {
		return nil, noSnapshot(record, oldest)
	}
	return snapshot.Open(h.Store.Home, record.Family()).Effect(ctx, recordings)
}

func (h History) recordingsOf(
	record *session.Record, tree *transcript.Tree, oldest, newest int,
) ([]snapshot.Recording, error) {
	snapshots := snapshot.Open(h.Store.Home, record.Family())
	var recordings []snapshot.Recording
	lastPrompt := ""
	for index := oldest; index >= newest; index-- {
		turn, err := tree.Turn(index, transcript.PromptOnly)
		if err != nil {
			return nil, err
		}
		recording, found := snapshots.Load(turn.PromptID)
		switch {
		case found:
			recording.Root = h.rootNow(record, recording.Root)
			recordings = append(recordings, recording)
			lastPrompt = turn.PromptID
		case lastPrompt != "" && recordings[len(recordings)-1].Covers(lastPrompt, turn.PromptID):
		case tree.UsesTools(index):
			return nil, noSnapshot(record, index)
		}
	}
	return recordings, nil
}

// rootNow returns the work tree that stands for the one that a turn ran in. A session takes its files along into a
// worktree, and back out of one.
func (h History) rootNow(record *session.Record, root string) string {
	if record.HasWorktree() {
		return h.Store.WorktreeDir(record)
	}
	if _, inWorktree := disk.Within(h.Store.Home.Real().Workspaces(), root); inWorktree {
		return record.Workspace
	}
	return root
}

func noSnapshot(record *session.Record, index int) error {
	const hint = `perclst takes them in a git work tree, for the prompts that it runs outside a pipeline's ` +
		`worktrees, unless "snapshots" is false; gc removes old ones`
	return fault.Errorf(fault.SnapshotNotFound, "turn %d of session %q has no snapshot of the files",
		index, record.Title()).WithHint(hint)
}

func (h History) warnLarge(effect *snapshot.Effect) {
	if len(effect.Large) > 0 {
		h.Log.Warn("large_files", "files over %s are left out: %s", text.Bytes(snapshot.MaxFile), names(effect.Large))
	}
}

// names lists paths for a message.
func names(paths []string) string { return text.Head(strings.Join(paths, ", "), 500) }
