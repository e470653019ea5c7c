package workspace_test

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"perclst/lib/content"
	"perclst/lib/home"
	"perclst/lib/workspace"
)

// entry is what the tests see at a path. They read the disk with none of the writer's code.
type entry struct {
	mode fs.FileMode
	data string
}

func (e entry) String() string { return fmt.Sprintf("%v %q", e.mode, e.data) }

type tree map[string]entry

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// scan reads all under root but the repository's own .git.
func scan(t testing.TB, root string) tree {
	t.Helper()
	found := tree{}
	must(t, filepath.Walk(root, func(full string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(full, root+"/")
		switch {
		case err != nil || full == root:
			return err
		case name == ".git" && info.IsDir():
			return filepath.SkipDir
		case name == ".git":
		case info.Mode()&fs.ModeSymlink != 0:
			target, err := os.Readlink(full)
			found[name] = entry{fs.ModeSymlink, target}
			return err
		case info.Mode().IsRegular():
			data, err := os.ReadFile(full)
			found[name] = entry{info.Mode(), string(data)}
			return err
		default:
			found[name] = entry{mode: info.Mode()}
		}
		return nil
	}))
	return found
}

// files leaves out the folders.
func (all tree) files() tree {
	files := maps.Clone(all)
	maps.DeleteFunc(files, func(_ string, e entry) bool { return e.mode.IsDir() })
	return files
}

// differing returns the paths at which two trees differ, in order.
func differing(a, b tree) []string {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(both)), func(name string) bool { return a[name] == b[name] })
}

func sameTree(t testing.TB, when string, got, want tree) {
	t.Helper()
	for _, name := range differing(got, want) {
		t.Errorf("%s, %q is %v, want %v", when, name, got[name], want[name])
	}
	if t.Failed() {
		t.FailNow()
	}
}

// changeBetween returns the change from one tree to another.
func changeBetween(root string, from, to tree, useSHA256 bool) workspace.Change {
	objects := map[string]string{}
	version := func(e entry) content.Version {
		if e == (entry{}) {
			return content.Version{}
		}
		blob := fmt.Appendf(nil, "blob %d\x00%s", len(e.data), e.data)
		object := fmt.Sprintf("%x", sha1.Sum(blob))
		if useSHA256 {
			object = fmt.Sprintf("%x", sha256.Sum256(blob))
		}
		objects[object] = e.data
		if e.mode == fs.ModeSymlink {
			return content.Version{Kind: content.Link, Object: object}
		}
		return content.Version{Kind: content.File, Mode: e.mode, Object: object}
	}
	change := workspace.Change{Root: root, Key: "job", Open: func(object string) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(objects[object])), nil
	}}
	from, to = from.files(), to.files()
	for _, name := range differing(from, to) {
		edit := content.Edit{Path: name, Before: version(from[name]), After: version(to[name])}
		change.Edits = append(change.Edits, edit)
	}
	return change
}

func apply(home home.Dir, change workspace.Change) (string, error) {
	write, err := workspace.Plan(home, change)
	if err != nil {
		return "", err
	}
	return write.Apply()
}

func undo(home home.Dir, id string, force bool) (string, error) {
	change, err := workspace.Undoing(home, id)
	if err != nil {
		return "", err
	}
	change.Force = force
	return apply(home, change)
}
