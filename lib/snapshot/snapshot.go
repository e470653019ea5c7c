// Package snapshot records a git work tree's files around each prompt, and works out what turns changed.
// It reads the repository, and writes only under perclst's home.
package snapshot

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"perclst/lib/content"
	"perclst/lib/disk"
	"perclst/lib/git"
)

// MaxFile is the size over which a changed file is left out.
const MaxFile = 10 << 20

// maxUntracked stops a snapshot of a folder that should have been ignored.
const maxUntracked = 1 << 30

// Recording is what one turn did to the files.
type Recording struct {
	Root string `json:"root"`
	// Origin names the content store, and Records the folder of the session's record.
	Origin  string `json:"origin"`
	Records string `json:"records"`
	// Open is the files before a turn whose end is not recorded: it is running, was killed, or git was cut short.
	Open  content.State `json:"open,omitzero"`
	Edits []edit        `json:"edits,omitempty"`
	Large []string      `json:"large,omitempty"`
	// Shared says that another run worked in the same tree meanwhile.
	Shared bool `json:"shared,omitempty"`
	// Visits is how many runs had come to the tree when this turn began. It is set while the turn is open.
	Visits int64 `json:"visits,omitempty"`
	// FollowUps are the uuids of the prompts that perclst added to the run, such as a request for a summary.
	FollowUps []string `json:"follow_ups,omitempty"`

	// Before and After are set instead in a turn that is stored as git trees.
	Before treeState `json:"before,omitzero"`
	After  treeState `json:"after,omitzero"`
}

// edit is a content.Edit as it is stored.
type edit struct {
	Path     []byte          `json:"path"` // need not be UTF-8
	Before   content.Version `json:"before,omitzero"`
	After    content.Version `json:"after,omitzero"`
	Doubtful bool            `json:"doubtful,omitempty"`
	// MovedIn says that After may be the only copy of a file that no snapshot holds.
	MovedIn bool `json:"moved_in,omitempty"`
}

// RecordingOf makes edits of the work tree at root into a turn, so that they can be summed up with others.
func RecordingOf(root string, edits []content.Edit) Recording {
	turn := Recording{Root: root}
	for _, e := range edits {
		turn.Edits = append(turn.Edits, edit{Path: []byte(e.Path), Before: e.Before, After: e.After})
	}
	return turn
}

// Paths returns the files that the turn is recorded to have changed.
func (t Recording) Paths() (paths []string) {
	for _, e := range t.Edits {
		paths = append(paths, filepath.Join(t.Root, string(e.Path)))
	}
	return paths
}

// Pause is a time in which an agent did nothing but wait.
type Pause struct{ From, To time.Time }

// Recorder records one turn.
type Recorder struct {
	store   *Store
	id      string
	own     []string
	content *content.Store
	visit   *visit // nil if it only watches
	turn    Recording
}

// Begin records the files before the prompt id, in the work tree that holds dir. It returns nil if there is none.
// records and logs are perclst's own folders, which need not be in its home.
func (s *Store) Begin(ctx context.Context, id, dir, records, logs string) (*Recorder, error) {
	return s.start(ctx, id, dir, records, logs, true)
}

// Watch is Begin for work that holds turns, such as a pipeline's task. Those do not count it as another run.
func (s *Store) Watch(ctx context.Context, id, dir, records, logs string) (*Recorder, error) {
	return s.start(ctx, id, dir, records, logs, false)
}

func (s *Store) start(ctx context.Context, id, dir, records, logs string, announce bool) (*Recorder, error) {
	root, inGit := git.Root(disk.Real(dir))
	if !inGit {
		return nil, nil
	}
	objects, err := content.Open(s.home, root)
	if err != nil {
		return nil, err
	}
	r := &Recorder{store: s, id: id, own: []string{records, logs}, content: objects}
	if announce {
		r.visit, err = enter(s.home, root)
		if err != nil {
			return nil, errors.Join(err, objects.Close())
		}
	}
	r.turn = Recording{Root: root, Origin: objects.Origin(), Records: records}
	if r.visit != nil {
		r.turn.Shared = !r.visit.first
		r.turn.Visits = r.visit.size
	}
	if err := r.begin(ctx); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *Recorder) begin(ctx context.Context) (err error) {
	r.turn.Open, err = r.turn.capture(ctx, r.content, r.own...)
	if err != nil {
		return err
	}
	if err := r.content.Hold(r.store.turnPath(r.id), r.turn.Open); err != nil {
		return err
	}
	return r.store.save(r.id, r.turn)
}

func (r *Recorder) close() {
	r.content.Close()
	if r.visit != nil {
		r.visit.leave()
	}
}

// CaptureOptions are the limits of a snapshot. own are perclst's folders outside its home.
func CaptureOptions(own ...string) content.Options {
	return content.Options{MaxFile: MaxFile, MaxUntracked: maxUntracked, Own: own}
}

func (t *Recording) capture(ctx context.Context, objects *content.Store, own ...string) (content.State, error) {
	options := CaptureOptions(own...)
	options.Since = t.Open
	return objects.Capture(ctx, t.Root, options)
}

// Peek returns the files that the turn has changed so far, or none if another run's changes may be among them.
func (r *Recorder) Peek(ctx context.Context) ([]string, error) {
	if r.visit.overlapped() {
		return nil, nil
	}
	now, err := r.turn.capture(ctx, r.content, r.own...)
	if err != nil {
		return nil, err
	}
	difference, err := r.content.Compare(r.turn.Open, now)
	if err != nil {
		return nil, err
	}
	return RecordingOf(r.turn.Root, difference.Edits).Paths(), nil
}

// End records what the turn changed, and returns the large files that it leaves out.
// It need not look again if the agent used no tool.
func (r *Recorder) End(ctx context.Context, usedTools bool, pauses []Pause) (large []string, err error) {
	defer r.close()
	if usedTools {
		if err := r.turn.compare(ctx, r.content, r.own...); err != nil {
			return nil, err
		}
	}
	r.turn.Shared = r.visit != nil && r.visit.overlapped()
	r.turn.Open = content.State{}
	r.turn.Visits = 0
	var needs content.Needs
	for i, e := range r.turn.Edits {
		r.turn.Edits[i].Doubtful = writtenDuring(pauses, filepath.Join(r.turn.Root, string(e.Path)))
		needs.Objects = append(needs.Objects, e.Before.Object, e.After.Object)
	}
	if err := r.store.save(r.id, r.turn); err != nil {
		return nil, err
	}
	return r.turn.Large, r.content.HoldAll(r.store.turnPath(r.id), needs)
}

// compare gives an open turn its edits, up to now.
func (t *Recording) compare(ctx context.Context, objects *content.Store, own ...string) error {
	now, err := t.capture(ctx, objects, own...)
	if err != nil {
		return err
	}
	difference, err := objects.Compare(t.Open, now)
	if err != nil {
		return err
	}
	_ = objects.Keep(ctx, difference.Edits) // whoever needs a missing version is told then
	moved := content.MovedIn(t.Root, t.Open, now, difference.Edits)
	for _, e := range difference.Edits {
		origin, movedIn := moved[e.Path]
		onlyCopy := movedIn && origin == ""
		t.Edits = append(t.Edits, edit{Path: []byte(e.Path), Before: e.Before, After: e.After, MovedIn: onlyCopy})
		if origin != "" { // the other half of the move, so that a rewind moves it back
			t.Edits = append(t.Edits, edit{Path: []byte(origin), Before: e.After})
		}
	}
	for _, unseen := range difference.Hidden {
		if unseen.Reason == content.Large {
			t.Large = append(t.Large, unseen.Path)
		}
	}
	return nil
}

func writtenDuring(pauses []Pause, path string) bool {
	info, err := os.Lstat(path)
	return err == nil && slices.ContainsFunc(pauses, func(p Pause) bool {
		return info.ModTime().After(p.From) && info.ModTime().Before(p.To)
	})
}
