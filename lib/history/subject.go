package history

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"perclst/lib/event"
	"perclst/lib/fault"
	"perclst/lib/pipeline/engine"
	"perclst/lib/pipeline/spec"
	"perclst/lib/session"
	"perclst/lib/snapshot"
	"perclst/lib/transcript"
	"perclst/lib/workspace"
)

// NotATurn is the message for a turn's number that is none.
const NotATurn = "N must be a number from perclst rewind --list, not %q"

// Subject is whose work a diff shows: a session, or else a pipeline run.
type Subject struct {
	session *session.Record
	run     *engine.Record
}

func (s Subject) running() bool {
	if s.run != nil {
		return s.run.Status == event.Active
	}
	return s.session.Running()
}

// Find prefers a session to a pipeline run. Names are looked up in checkout first.
func (h History) Find(reference, checkout string) (Subject, error) {
	record, sessionErr := h.Store.Resolve(reference, checkout)
	if !fault.Is(sessionErr, fault.SessionNotFound) {
		return Subject{session: record}, sessionErr
	}
	run, err := engine.Find(h.Store, reference, h.Log)
	if fault.Is(err, fault.NotFound) {
		return Subject{}, sessionErr // it suggests similar names
	}
	return Subject{run: run}, err
}

func (h History) effectOfSubject(ctx context.Context, subject Subject, part string) (*snapshot.Effect, error) {
	switch {
	case subject.run != nil && part == "":
		return h.effectOfRun(ctx, subject.run)
	case subject.run != nil:
		task, err := subject.run.Task(part)
		if err != nil {
			return nil, err
		}
		return h.effectOfTask(ctx, subject.run, task)
	case part != "":
		return h.effectOfTurn(ctx, subject.session, part)
	}
	return h.effectOfSession(ctx, subject.session)
}

// withTree calls use with a session's turns.
func withTree[T any](h History, record *session.Record, use func(*transcript.Tree) (T, error)) (none T, err error) {
	file, err := h.Store.OpenTranscript(record)
	if err != nil {
		return none, err
	}
	defer file.Close()
	tree, err := file.Tree()
	if err != nil {
		return none, err
	}
	return use(tree)
}

func (h History) effectOfTurn(ctx context.Context, record *session.Record, number string) (*snapshot.Effect, error) {
	turn, err := strconv.Atoi(number)
	if err != nil {
		return nil, fault.Errorf(fault.InvalidInput, NotATurn, number)
	}
	return withTree(h, record, func(tree *transcript.Tree) (*snapshot.Effect, error) {
		if oldest := tree.Rewindable() - 1; turn < 0 || turn > oldest {
			err := fault.Errorf(fault.InvalidInput, "there is no turn %d: the valid range is 0 to %d", turn, oldest)
			return nil, err.WithHint("see: perclst rewind --list " + record.ShortID())
		}
		return h.effectOf(ctx, record, tree, turn, turn)
	})
}

func (h History) effectOfSession(ctx context.Context, record *session.Record) (*snapshot.Effect, error) {
	if record.Worktree != "" {
		worktree, err := h.Store.OpenWorktree(record)
		if err != nil {
			return nil, err
		}
		if record.HasWorktree() || worktree.Made() {
			return h.effectOfWorktree(ctx, record, worktree)
		}
	}
	effect, err := withTree(h, record, func(tree *transcript.Tree) (*snapshot.Effect, error) {
		return h.effectOf(ctx, record, tree, tree.Rewindable()-1, 0)
	})
	if !fault.Is(err, fault.SnapshotNotFound) {
		return effect, err
	}
	// An agent in a pipeline's worktree has no snapshots of its own, but its task has.
	for _, run := range engine.Runs(h.Store, "", h.Log) {
		for _, task := range slices.Backward(run.Tasks) {
			if task.SessionID == record.ID && run.TaskSnapshots(h.Store, task) != nil {
				h.Log.Notice("task_diff", "This is the work of task %s in run %s.", task.ID, run.ShortID())
				return h.effectOfTask(ctx, run, task)
			}
		}
	}
	return nil, err
}

// effectOfWorktree is what a merge would bring, and then what the session has done since it left the worktree.
func (h History) effectOfWorktree(
	ctx context.Context, record *session.Record, worktree *workspace.Worktree,
) (*snapshot.Effect, error) {
	edits, stranded, err := worktree.Work(ctx)
	if err != nil {
		return nil, err
	}
	if len(stranded) > 0 {
		h.Log.Warn("stranded_work", "this leaves out work that cannot be merged: %s", names(stranded))
	}
	recordings := []snapshot.Recording{snapshot.RecordingOf(record.Workspace, edits)}
	if left := worktree.ShelvedAt(); !record.HasWorktree() && !left.IsZero() && record.UpdatedAt.After(left) {
		later, err := withTree(h, record, func(tree *transcript.Tree) ([]snapshot.Recording, error) {
			return h.recordingsSince(record, tree, left)
		})
		if err != nil {
			return nil, err
		}
		recordings = append(recordings, later...)
	}
	return snapshot.Open(h.Store.Home, record.Family()).Effect(ctx, recordings)
}

func (h History) recordingsSince(
	record *session.Record, tree *transcript.Tree, moment time.Time,
) ([]snapshot.Recording, error) {
	count := 0
	for ; count < tree.Rewindable(); count++ {
		turn, err := tree.Turn(count, transcript.PromptOnly)
		if err != nil {
			return nil, err
		}
		if turn.Time.Before(moment) {
			break
		}
	}
	return h.recordingsOf(record, tree, count-1, 0)
}

const runSnapshotsHint = `perclst takes them in a git work tree, unless "snapshots" is false; gc removes old ones`

func (h History) effectOfRun(ctx context.Context, run *engine.Record) (*snapshot.Effect, error) {
	recordings := run.Snapshots(h.Store)
	if recordings == nil {
		return nil, fault.Errorf(fault.SnapshotNotFound, "run %s has no snapshot of the files", run.ShortID()).
			WithHint(runSnapshotsHint)
	}
	return snapshot.Open(h.Store.Home, run.ID).Effect(ctx, recordings)
}

func (h History) effectOfTask(
	ctx context.Context, run *engine.Record, task engine.TaskState,
) (*snapshot.Effect, error) {
	recordings := run.TaskSnapshots(h.Store, task)
	if recordings == nil && task.Attempts > 0 {
		hint := runSnapshotsHint
		if task.Kind == spec.KindScript && task.Name == "" {
			hint = "a script has its own if it has a name; for all the tasks, see: perclst diff " + run.ShortID()
		}
		const format = "task %s of run %s has no snapshot of the files"
		return nil, fault.Errorf(fault.SnapshotNotFound, format, task.ID, run.ShortID()).WithHint(hint)
	}
	if len(recordings) > 0 && h.sharedTree(run, task, recordings[0].Root) {
		h.Log.Warn("overlapped", "task %s ran beside others in the same tree, so this may hold their changes too",
			task.ID)
	}
	return snapshot.Open(h.Store.Home, run.ID).Effect(ctx, recordings)
}

// sharedTree reports whether a task is inside a parallel group that worked in the same tree as the task did.
func (h History) sharedTree(run *engine.Record, task engine.TaskState, root string) bool {
	return slices.ContainsFunc(run.Tasks, func(group engine.TaskState) bool {
		if group.Kind != spec.KindParallel || !strings.HasPrefix(task.ID, group.ID+".") {
			return false
		}
		its := run.TaskSnapshots(h.Store, group)
		return len(its) > 0 && its[0].Root == root
	})
}
