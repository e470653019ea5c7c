package content

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"perclst/lib/disk"
	"perclst/lib/home"
)

// settled is the age by which a new object is either held or of no use.
const settled = 24 * time.Hour

// Needs is what someone needs of a store.
type Needs struct {
	States  []State  `json:"states,omitempty"`
	Objects []string `json:"objects,omitempty"`
}

type hold struct {
	Owner []byte `json:"owner"` // a path need not be UTF-8
	Needs
}

// Hold keeps states from gc for as long as the file or folder at owner exists. It replaces that owner's last hold.
func (s *Store) Hold(owner string, states ...State) error {
	return s.HoldAll(owner, Needs{States: states})
}

// HoldAll is Hold for single objects too.
func (s *Store) HoldAll(owner string, needs Needs) error {
	encoded, err := json.Marshal(hold{[]byte(owner), needs})
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(s.dir, "holds", nameFor(owner)), encoded)
}

// Collect removes the content that nothing holds, and returns the space that this frees.
func Collect(home home.Dir) (freed int64, err error) {
	stores, _ := os.ReadDir(home.Content()) // absent until the first
	for _, store := range stores {
		size, failure := collect(home, filepath.Join(home.Content(), store.Name()))
		freed += size
		err = errors.Join(err, failure)
	}
	return freed, err
}

func collect(home home.Dir, dir string) (int64, error) {
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	if err != nil {
		return 0, nil // it is being made, or is not ours
	}
	s := &Store{home: home, dir: dir, format: formatOf(config)}
	s.inUse, err = disk.Open(lockPath(home, dir), os.O_RDWR)
	if err != nil {
		return 0, err
	}
	defer s.Close()
	grace := time.Duration(0)
	if syscall.Flock(int(s.inUse.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		grace = settled // whoever uses it may not have said yet what they need
	}
	live, ended, err := s.holds(grace)
	if err != nil {
		return 0, err
	}
	if len(live) == 0 && grace == 0 {
		if err := os.Remove(filepath.Join(dir, "config")); err != nil { // first, so that a half is made anew
			return 0, err
		}
		return disk.Remove(dir)
	}
	needed, err := s.neededBy(live)
	if err != nil {
		return 0, err
	}
	freed, err := disk.Remove(append(ended, s.unneeded(needed, grace)...)...)
	if err != nil {
		return freed, err
	}
	stamps, err := disk.RemoveOlder(filepath.Join(dir, "stamps"), 30*settled)
	return freed + stamps, err
}

// holds returns those whose owner may exist, and the files of the others.
func (s *Store) holds(grace time.Duration) (live []hold, ended []string, err error) {
	files, err := os.ReadDir(filepath.Join(s.dir, "holds"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, file := range files {
		if file.Name()[0] == '.' { // still being written
			continue
		}
		path := filepath.Join(s.dir, "holds", file.Name())
		encoded, err := os.ReadFile(path)
		if err != nil {
			return nil, nil, err
		}
		var h hold
		if err := json.Unmarshal(encoded, &h); err != nil {
			return nil, nil, damaged(path, err)
		}
		if _, err := os.Lstat(string(h.Owner)); errors.Is(err, fs.ErrNotExist) && isOlder(file, grace) {
			ended = append(ended, path)
		} else {
			live = append(live, h)
		}
	}
	return live, ended, nil
}

func isOlder(file fs.DirEntry, age time.Duration) bool {
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) >= age
}

func (s *Store) neededBy(holds []hold) (map[string]bool, error) {
	needed := map[string]bool{}
	read := map[string]bool{}
	var pages []string
	for _, h := range holds {
		for _, object := range h.Objects {
			needed[object] = true
		}
		for _, state := range h.States {
			needed[state.ID] = true
			its, err := s.pagesOf(state)
			if err != nil {
				return nil, err
			}
			pages = append(pages, its...)
		}
	}
	for _, page := range pages {
		if read[page] {
			continue
		}
		read[page] = true
		needed[page] = true
		entries, err := s.entriesIn([]string{page})
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			needed[e.version.Object] = true
		}
	}
	return needed, nil
}

// unneeded returns the files of the objects that are not needed, and those that a kill left half written.
func (s *Store) unneeded(needed map[string]bool, grace time.Duration) (paths []string) {
	_ = filepath.WalkDir(s.ObjectsDir(), func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return nil // what cannot be listed stays
		}
		object := filepath.Base(filepath.Dir(path)) + file.Name()
		if !needed[object] && isOlder(file, grace) {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}
