package workspace

import (
	"bytes"
	"context"
	"encoding/gob"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"perclst/lib/content"
)

// extras are the work in a worktree that its state does not hold: files that became ignored, and the repositories
// that a task made. They are stored with gob, because JSON cannot hold every file name.
type extras struct {
	Files []extraFile
	// Folders are listed because git needs some empty ones to know a repository.
	Folders []string
}

type extraFile struct {
	Path    string
	Version content.Version
}

// addFolder saves all that is in a folder. After an error, it has added nothing.
func (e *extras) addFolder(store *content.Store, root, folder string) error {
	added := *e
	err := filepath.WalkDir(filepath.Join(root, folder), func(full string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		name, err := filepath.Rel(root, full)
		if err != nil {
			return err
		}
		if entry.IsDir() {
			added.Folders = append(added.Folders, name)
			return nil
		}
		version, err := store.Read(full)
		added.addFile(name, version)
		return err
	})
	if err != nil {
		return err
	}
	*e = added
	return nil
}

func (e *extras) addFile(name string, version content.Version) {
	if version.Kind != content.Absent {
		e.Files = append(e.Files, extraFile{name, version})
	}
}

// edits has each file as an After.
func (e *extras) edits() []content.Edit {
	var edits []content.Edit
	for _, file := range e.Files {
		edits = append(edits, content.Edit{Path: file.Path, After: file.Version})
	}
	return edits
}

// keep stores the list, and returns its object. An empty list has none.
func (e *extras) keep(store *content.Store) (list string, err error) {
	if len(e.Files) == 0 && len(e.Folders) == 0 {
		return "", nil
	}
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(e); err != nil {
		return "", err
	}
	return store.Add(encoded.Bytes())
}

// objects returns all that gc must leave of the extras that are stored as list.
func (e *extras) objects(list string) []string {
	if list == "" {
		return nil
	}
	objects := []string{list}
	for _, file := range e.Files {
		objects = append(objects, file.Version.Object)
	}
	return objects
}

func loadExtras(store *content.Store, list string) (*extras, error) {
	loaded := &extras{}
	if list == "" {
		return loaded, nil
	}
	encoded, err := store.Open(list)
	if err != nil {
		return nil, err
	}
	defer encoded.Close()
	return loaded, gob.NewDecoder(encoded).Decode(loaded)
}

// unpack puts the extras into a worktree that has the files of its state. Some of them may be among those.
func (e *extras) unpack(ctx context.Context, store *content.Store, root string) error {
	for _, folder := range e.Folders {
		if err := os.MkdirAll(filepath.Join(root, folder), fs.ModePerm); err != nil {
			return err
		}
	}
	missing := slices.DeleteFunc(e.edits(), func(file content.Edit) bool {
		_, err := os.Lstat(filepath.Join(root, file.Path))
		return err == nil
	})
	// A file that became ignored may also be in a repository that the task made.
	slices.SortStableFunc(missing, func(a, b content.Edit) int { return strings.Compare(a.Path, b.Path) })
	missing = slices.CompactFunc(missing, func(a, b content.Edit) bool { return a.Path == b.Path })
	_, err := store.Unpack(ctx, root, missing)
	return err
}
