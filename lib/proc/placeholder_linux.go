package proc

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"perclst/lib/disk"
)

// Only a path that exists can be mounted read-only, so a placeholder stands in for one that must not be made.
// It is an empty folder, which no commit or snapshot holds. The sticky bit tells it from the user's own.
const placeholderMode = fs.ModeSticky | 0o755

// placeholderFiles are for the names under which git would stumble over a folder. Their content changes nothing.
var placeholderFiles = map[string]string{"commondir": ".\n", "config.worktree": "", "config": "", ".gitmodules": ""}

// placeholders are open, each with a shared lock: to remove one would undo the mounts of all who rely on it.
type placeholders []*os.File

// HoldPlaces makes the placeholders that a confined process would have, for a sandbox that another program sets up.
func (s *Sandbox) HoldPlaces() (release func(), err error) {
	held, err := holdPlaces(s.rules())
	return held.release, err
}

// RemovePlaceholder removes what stands at path, if it is a placeholder whose holders were all killed.
func RemovePlaceholder(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSticky == 0 {
		return
	}
	if place, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		placeholders{place}.release()
	}
}

// holdPlaces sees that each read-only path exists until release.
func holdPlaces(rules []rule) (placeholders, error) {
	var held placeholders
	for _, r := range rules {
		if r.access != readOnly {
			continue
		}
		place, err := holdPlace(r.path)
		if err != nil {
			held.release()
			return nil, err
		}
		if place != nil {
			held = append(held, place)
		}
	}
	return held, nil
}

// holdPlace returns nil if the path needs no placeholder.
func holdPlace(path string) (*os.File, error) {
	for !disk.Exists(filepath.Dir(path)) {
		path = filepath.Dir(path)
	}
	for {
		err := makePlaceholder(path)
		if errors.Is(err, syscall.ENOTDIR) {
			return nil, nil
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSticky == 0 {
			return nil, nil
		}
		place, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // its last holder has just removed it
		}
		if err != nil {
			return nil, err
		}
		if err := syscall.Flock(int(place.Fd()), syscall.LOCK_SH); err != nil {
			return nil, errors.Join(err, place.Close())
		}
		if isInPlace(place) {
			return place, nil
		}
		place.Close()
	}
}

func makePlaceholder(path string) error {
	content, isFile := placeholderFiles[filepath.Base(path)]
	if !isFile {
		return os.Mkdir(path, placeholderMode)
	}
	if _, err := os.Lstat(path); err == nil {
		return fs.ErrExist
	}
	// It appears whole, because a git that runs meanwhile would fail on an empty one.
	staged := path + "." + rand.Text()
	defer os.Remove(staged)
	if err := os.WriteFile(staged, []byte(content), placeholderMode&^0o333); err != nil {
		return err
	}
	return os.Link(staged, path)
}

func isInPlace(place *os.File) bool {
	opened, _ := place.Stat()         // it is open
	named, _ := os.Stat(place.Name()) // nil if it has gone, which is the same as no file
	return os.SameFile(opened, named)
}

// release removes the placeholders that nobody else holds, and that nobody has put anything into.
func (held placeholders) release() {
	for _, place := range held {
		isLast := syscall.Flock(int(place.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
		content, _ := os.ReadFile(place.Name()) // a folder has none
		if isLast && isInPlace(place) && string(content) == placeholderFiles[filepath.Base(place.Name())] {
			_ = os.Remove(place.Name()) // a folder that is not empty stays
		}
		place.Close()
	}
}
