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
		lookalikes, err := j.markersIn(ours[name], theirs[name])
		if err != nil {
			return err
		}
		// A merge driver may write markers with labels of its own.
		gainedMarkers := name == gitName && countMarkers(merged) > lookalikes
		if gainedMarkers || bytes.Contains(merged, []byte("< "+result.ourCommit)) {
			err = j.relabel(name, label.Replace(string(merged)), lookalikes)
		} else {
			err = j.addNote(name+".conflict", conflictNote(name, ours[name], theirs[name]))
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

func (j *joiner) markersIn(versions ...content.Version) (count int, err error) {
	for _, version := range versions {
		data, err := bytesOf(j.store, version)
		if err != nil {
			return 0, err
		}
		count += countMarkers(data)
	}
	return count, nil
}

// relabel gives a merged file its text with our labels. The two sides had that many lookalikes together.
func (j *joiner) relabel(name, text string, lookalikes int) (err error) {
	// Each conflict adds three markers, and a lookalike that both sides share is in the text only once.
	others := countMarkers([]byte(text)) - 3*strings.Count(text, "< "+ourLabel)
	j.marked = append(j.marked, markedFile{Path: []byte(name), Lookalikes: max(0, min(lookalikes, others))})
	edit := j.edits[name]
	edit.After.Object, err = j.store.Add([]byte(text))
	j.edits[name] = edit
	return err
}

func (j *joiner) addNote(name, text string) error {
	object, err := j.store.Add([]byte(text))
	if err != nil {
		return err
	}
	j.marked = append(j.marked, markedFile{Path: []byte(name)})
	return j.put(name, content.Version{Kind: content.File, Mode: plainFile, Object: object})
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
