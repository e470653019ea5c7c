package workspace

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"strings"

	"perclst/lib/content"
	"perclst/lib/fault"
)

// The labels on the markers of an update.
const (
	ourLabel   = "agent-worktree"
	theirLabel = "user-checkout"
)

// markedFile is a file in which an update left conflict markers.
type markedFile struct {
	Path []byte `json:"path"` // need not be UTF-8
	// Lookalikes counts the lines that were like markers on both sides already, such as a heading's underline.
	Lookalikes int `json:"lookalikes,omitempty"`
	// Base is the state from which that update started.
	Base string `json:"base"`
}

func countMarkers(data []byte) int {
	return len(regexp.MustCompile(`(?m)^(<{7,} .*|\|{7,} .*|={7}\r?|>{7,} .*)$`).FindAllIndex(data, -1))
}

func hasLabelledMarker(data []byte) bool {
	return bytes.Contains(data, []byte("<<<<<<< "+ourLabel)) || bytes.Contains(data, []byte(">>>>>>> "+theirLabel))
}

// mark labels the markers that git wrote. A conflict that git cannot show in the file itself gets a note beside it.
func (j *joiner) mark(result *threeWay, ours, theirs side) error {
	label := strings.NewReplacer(result.ourCommit, ourLabel, result.theirCommit, theirLabel)
	for _, gitName := range result.conflicts {
		name, version := label.Replace(gitName), j.edits[gitName].After
		if name != gitName { // git has moved it aside
			delete(j.edits, gitName)
			version.Mode = modeBeforeMove(gitName, result, ours, theirs)
			if err := j.put(name, version); err != nil {
				return err
			}
		}
		merged, err := bytesOf(j.store, version)
		if err != nil {
			return err
		}
		if bytes.Contains(merged, []byte("< "+result.ourCommit)) {
			err = j.putMarked(name, version.Mode, label.Replace(string(merged)), ours[name], theirs[name])
		} else {
			err = j.putMarked(name+".conflict", plainFile, conflictNote(name, ours[name], theirs[name]))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func modeBeforeMove(gitName string, result *threeWay, ours, theirs side) fs.FileMode {
	if name, _, isOurs := strings.Cut(gitName, "~"+result.ourCommit); isOurs {
		return ours[name].Mode
	}
	name, _, _ := strings.Cut(gitName, "~"+result.theirCommit)
	return theirs[name].Mode
}

func conflictNote(name string, ours, theirs content.Version) string {
	fate := func(version content.Version) string {
		if version.Kind == content.Absent {
			return "deleted it, or moved it"
		}
		return "has a version of its own"
	}
	return fmt.Sprintf("The two sides conflict in %q, which cannot hold markers.\n", name) +
		"Make that file what it should be, or delete it. Then delete this note.\n" +
		fmt.Sprintf("<<<<<<< %s\nThe worktree %s.\n=======\n", ourLabel, fate(ours)) +
		fmt.Sprintf("The checkout %s.\n>>>>>>> %s\n", fate(theirs), theirLabel)
}

// putMarked gives a path a text with markers, which was merged from sides.
func (j *joiner) putMarked(name string, mode fs.FileMode, text string, sides ...content.Version) error {
	marked := markedFile{Path: []byte(name)}
	for _, version := range sides {
		data, err := bytesOf(j.store, version)
		if err != nil {
			return err
		}
		marked.Lookalikes += countMarkers(data)
	}
	// Each conflict adds three markers. Lookalikes that both sides share are in the text only once.
	marked.Lookalikes = min(marked.Lookalikes, countMarkers([]byte(text))-3*strings.Count(text, "< "+ourLabel))
	marked.Lookalikes = max(marked.Lookalikes, 0)
	object, err := j.store.Add([]byte(text))
	if err != nil {
		return err
	}
	j.marked = append(j.marked, marked)
	version := content.Version{Kind: content.File, Mode: mode, Object: object}
	if len(sides) == 0 {
		return j.put(name, version)
	}
	j.edits[name] = content.Edit{Path: name, Before: j.edits[name].Before, After: version}
	return nil
}

// put adds a file under a name that neither side chose, and that must therefore be free.
func (j *joiner) put(name string, version content.Version) error {
	taken, err := j.load(name)
	if err != nil {
		return err
	}
	if taken.Kind != content.Absent {
		return fault.Errorf(fault.Conflict, "%s is in the way of a conflict's markers", name).
			WithHint("move it out of " + j.root + " and run the same command again")
	}
	j.edits[name] = content.Edit{Path: name, Before: j.edits[name].Before, After: version}
	return nil
}

// bytesOf returns nothing for what is not a file.
func bytesOf(store *content.Store, version content.Version) ([]byte, error) {
	if version.Kind != content.File {
		return nil, nil
	}
	reader, err := store.Open(version.Object)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	return io.ReadAll(reader)
}

// checkSettled refuses work that still has the markers of an update, where that wrote them or in any other file.
func (w *Worktree) checkSettled(store *content.Store, edits []content.Edit) error {
	if len(w.record.Marked) == 0 {
		return nil
	}
	lookalikes := map[string]int{}
	for _, file := range w.record.Marked {
		lookalikes[string(file.Path)] = file.Lookalikes
	}
	var unsettled []string
	for _, edit := range edits {
		data, err := bytesOf(store, edit.After)
		if err != nil {
			return err
		}
		allowed, wasMarked := lookalikes[edit.Path]
		if hasLabelledMarker(data) || wasMarked && countMarkers(data) > allowed {
			unsettled = append(unsettled, edit.Path)
		}
	}
	if unsettled == nil {
		return nil
	}
	failure := fault.Errorf(fault.Conflict, "%s still has conflict markers in %s", w.Title, listed(unsettled))
	failure.Files = unsettled
	return failure.WithHint("have the agent settle them, or do so in " + w.Dir + ", and run the same command again")
}
