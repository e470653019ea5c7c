package workspace

import (
	"context"
	"strings"

	"perclst/lib/fault"
	"perclst/lib/git"
	"perclst/lib/text"
)

// WarnOfInterrupted names the undo of each earlier write to the checkout that never ended. Call it after Apply.
func (m *Merge) WarnOfInterrupted(log *fault.Log) {
	for _, id := range m.Interrupted {
		log.Warn("interrupted_write", "An earlier write to these files was interrupted. To undo it: %s",
			UndoCommand(id))
	}
}

// WarnOfUncommittedLost names the files in which the merge takes back all that the user has not committed. That is
// the work of an agent which ran git clean or git reset --hard, since its worktree began with those changes.
func (m *Merge) WarnOfUncommittedLost(ctx context.Context, log *fault.Log) {
	// It fails before the first commit, when there is nothing to reset to.
	listing, _ := git.Repo{Dir: m.change.Root}.Until(ctx).Run("ls-tree", "-r", "-z", "HEAD")
	committed := map[string]string{}
	for _, entry := range git.Fields(listing) {
		facts, name, _ := strings.Cut(entry, "\t")
		committed[name] = facts[strings.LastIndex(facts, " ")+1:]
	}
	var lost []string
	for _, s := range m.steps {
		if s.After.Object == committed[s.Path] && !sameBytes(s.Before, s.After) {
			lost = append(lost, s.Path)
		}
	}
	if len(lost) > 0 {
		log.Warn("uncommitted_removed", "the merge takes out your uncommitted changes to: %s", listed(lost))
	}
}

// WarnOfWhatStayed names the changes that the last merge did not bring back.
func (w *Worktree) WarnOfWhatStayed(log *fault.Log) {
	if ignored := w.last.ignored; len(ignored) > 0 {
		log.Warn("ignored_files", "%s made ignored files, which are not brought back: %s",
			w.Title, text.Head(strings.Join(ignored, ", "), 300))
	}
	if private := w.KeptPrivate(); len(private) > 0 {
		log.Warn("kept_private", "%s left files open to more people than yours are, which stay closed: %s",
			w.Title, text.Head(strings.Join(private, ", "), 300))
	}
}
