package snapshot

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/jsonline"
)

// Store is the snapshots of a session and of the sessions rewound or forked from it.
type Store struct {
	home home.Dir
	dir  string
}

// Open returns the store of a family of sessions.
func Open(home home.Dir, family string) *Store {
	return &Store{home, filepath.Join(home.Snapshots(), family)}
}

func (s *Store) turnPath(id string) string { return filepath.Join(s.dir, filepath.Base(id)+".json") }

// save stores a turn under its prompt's uuid, which forks and rewinds keep.
func (s *Store) save(id string, turn Recording) error {
	return disk.Create(s.turnPath(id), func(w io.Writer) error { return jsonline.Write(w, turn) })
}

// Load returns the recording of the turn with this prompt id, or false if there is none that can be read.
func (s *Store) Load(id string) (Recording, bool) {
	encoded, err := os.ReadFile(s.turnPath(id))
	if err != nil {
		return Recording{}, false
	}
	var turn Recording
	if err := json.Unmarshal(encoded, &turn); err != nil {
		return Recording{}, false
	}
	return turn, turn.Origin != "" || turn.Before.Tree != ""
}

// LoadAll returns the recordings whose ids start with prefix, in the order of their ids.
func (s *Store) LoadAll(prefix string) (turns []Recording) {
	files, _ := os.ReadDir(s.dir) // absent until the first
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) {
			continue
		}
		if turn, found := s.Load(strings.TrimSuffix(file.Name(), ".json")); found {
			turns = append(turns, turn)
		}
	}
	return turns
}

// SavedChange returns the rewind that an undo id among the snapshots takes back.
func SavedChange(ctx context.Context, home home.Dir, id string) (*Effect, error) {
	families, _ := os.ReadDir(home.Snapshots()) // absent until the first
	for _, family := range families {
		s := Open(home, family.Name())
		if turn, found := s.Load(id); found {
			return s.Effect(ctx, []Recording{turn})
		}
	}
	return nil, fault.Errorf(fault.NotFound, "no saved files %q", id)
}

// Collect removes the snapshots of families that have had none taken for age, or have no session left in records.
// living and running are the families there.
func Collect(home home.Dir, records string, living, running []string, age time.Duration) (int64, error) {
	families, _ := os.ReadDir(home.Snapshots()) // absent until the first
	slices.Sort(living)
	var unwanted []string
	for _, family := range families {
		info, err := family.Info()
		if err != nil || slices.Contains(running, family.Name()) {
			continue
		}
		s := Open(home, family.Name())
		_, alive := slices.BinarySearch(living, family.Name())
		if time.Since(info.ModTime()) >= age || !alive && s.belongsTo(records) {
			unwanted = append(unwanted, s.dir)
		}
	}
	return disk.Remove(unwanted...)
}

// belongsTo reports whether the family's sessions are known to be kept in records. A project may keep its own.
func (s *Store) belongsTo(records string) bool {
	files, _ := os.ReadDir(s.dir) // then nothing is known
	for _, file := range files {
		if turn, found := s.Load(strings.TrimSuffix(file.Name(), ".json")); !found || turn.Records != records {
			return false
		}
	}
	return len(files) > 0
}
