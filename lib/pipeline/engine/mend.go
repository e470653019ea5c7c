package engine

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"perclst/lib/pipeline/spec"
)

func varsDigest(p *spec.Pipeline) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", p.Vars))) // in key order
}

// statesFor returns the states with which a run begins. If the file was mended, what the run has finished
// counts up to the first task that changed. The record is brought up to date, but not stored.
func (r *Runner) statesFor(record *Record) stateTable {
	states := newStateTable(nil)
	states.declare(r.topLevel(), false)
	earlier := newStateTable(record.Tasks)
	isMended := record.Digest != r.pipeline.Digest
	kept := 0
	for kept < min(len(states.list), len(earlier.list)) {
		now, was := states.list[kept], earlier.list[kept]
		if isMended && (now.ID != was.ID || now.Digest != was.Digest) {
			break
		}
		kept++
	}
	for i, now := range states.list {
		j, known := earlier.indexOf[now.ID]
		if !known {
			continue
		}
		was := earlier.list[j]
		if i < kept || !isMended {
			was.Digest = now.Digest
			states.list[i] = was
		} else {
			states.list[i] = now.withHistoryOf(was)
		}
	}
	for _, now := range states.list[kept:] {
		if isMended && !now.Finished() {
			states.reopen(now.ID)
		}
	}
	if isMended && !worktreesFit(earlier.list[kept:], states.list[kept:]) {
		record.Layout++
	}
	record.Digest = r.pipeline.Digest
	record.VarsDigest = varsDigest(r.pipeline)
	return states
}

// worktreesFit reports whether the tasks that replace others may go on in their worktrees. They may not if
// those hold another task's work, or finished work that is to be done anew.
func worktreesFit(replaced, replacing []TaskState) bool {
	if !slices.ContainsFunc(replaced, func(s TaskState) bool { return s.Attempts > 0 }) {
		return true
	}
	hasFinishedWork := slices.ContainsFunc(replaced, func(s TaskState) bool { return s.Attempts > 0 && s.Finished() })
	return !hasFinishedWork && slices.EqualFunc(replaced, replacing, inSamePlace)
}

func inSamePlace(a, b TaskState) bool { return a.ID == b.ID && a.Kind == b.Kind && a.Name == b.Name }

// withHistoryOf keeps what was spent and made in a task's place. The count of attempts keeps their logs apart.
func (s TaskState) withHistoryOf(was TaskState) TaskState {
	s.Attempts = was.Attempts
	s.DurationMS = was.DurationMS
	s.CostUSD = was.CostUSD
	s.Branches = was.Branches
	s.UndoCommand = was.UndoCommand
	return s
}
