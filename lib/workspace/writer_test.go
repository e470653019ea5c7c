package workspace_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"perclst/lib/fault"
	"perclst/lib/home"
	"perclst/lib/workspace"
)

func file(data string) entry   { return entry{0o644, data} }
func link(target string) entry { return entry{fs.ModeSymlink, target} }

// plant makes a tree, and a home beside it.
func plant(t *testing.T, all tree) (home.Dir, string) {
	base := t.TempDir()
	root := base + "/tree"
	must(t, os.Mkdir(root, 0o755))
	for _, name := range slices.Sorted(maps.Keys(all)) {
		e, full := all[name], filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(full), 0o755))
		switch {
		case e.mode.IsDir():
			must(t, os.Mkdir(full, e.mode))
		case e.mode == fs.ModeSymlink:
			must(t, os.Symlink(e.data, full))
		default:
			must(t, os.WriteFile(full, []byte(e.data), 0o600))
			must(t, os.Chmod(full, e.mode))
		}
	}
	return home.Dir(base + "/home"), root
}

func fails(t *testing.T, err error, mentions ...string) {
	t.Helper()
	for _, mention := range mentions {
		if err == nil || !strings.Contains(err.Error(), mention) {
			t.Fatalf("got the error %v, want one that says %q", err, mention)
		}
	}
}

func TestFaultAtEachStep(t *testing.T) {
	from := tree{
		"edited": {0o600, "1"}, "old/deep/gone": file("2"), "file": file("3"), "folder/a": file("4"),
		"link": link("edited"), "button.ts": file("5"), "folder/empty": {mode: fs.ModeDir | 0o700},
	}
	to := tree{
		"edited": {0o600, "6"}, "new/deep/made": file("7"), "file/a": file("8"), "folder": file("9"),
		"link/a": file("10"), "Button.ts": file("5"),
	}
	for name, fault := range map[string]func() error{"kill": kill, "full disk": fullDisk} {
		for _, finishes := range []bool{true, false} {
			for n, reached := 1, true; reached; n++ {
				when := fmt.Sprintf("after a %s at step %d", name, n)
				home, root := plant(t, from)
				had := scan(t, root)
				run := func() (string, error) { return apply(home, changeBetween(root, from, to, false)) }
				_, reached, _ = atStep(n, fault, run)
				unfinished, err := workspace.UnfinishedWrites(home)
				must(t, err)
				var id string
				if finishes || unfinished == nil {
					id, err = run()
					must(t, err)
					sameTree(t, when, scan(t, root).files(), to)
				} else {
					id = unfinished[0].ID
				}
				_, err = undo(home, id, false)
				must(t, err)
				sameTree(t, when+" and the undo", scan(t, root), had)
			}
		}
	}
}

func TestNotEvenForceReplacesWhatTheChangeDoesNotName(t *testing.T) {
	for reason, c := range map[string]struct{ disk, from, to tree }{
		"d/mine is there": {tree{"d/a": file("1"), "d/mine": file("2")}, tree{"d/a": file("1")}, tree{"d": file("3")}},
		"d/.git is there": {tree{"d/.git": {mode: fs.ModeDir | 0o755}}, tree{}, tree{"d": file("1")}},
		"d is there":      {tree{"d": link("e"), "e/a": file("1")}, tree{"d/a": file("1")}, tree{"d/a": file("2")}},
		"behind a link":   {tree{"d": link("e"), "e/a": file("1")}, tree{"d/a": file("1")}, tree{}},
	} {
		home, root := plant(t, c.disk)
		had := scan(t, root)
		change := changeBetween(root, c.from, c.to, false)
		change.Force = true
		_, err := apply(home, change)
		fails(t, err, reason, "no file was changed")
		if !fault.Is(err, fault.Conflict) {
			t.Errorf("%v is no conflict", err)
		}
		sameTree(t, reason, scan(t, root), had)
	}
}

func TestPathsThatAreNotTheWritersAreRefused(t *testing.T) {
	_, root := plant(t, tree{})
	for _, name := range []string{"../x", "/x", "a/../x", ".", ".git/config", "a/.GIT/x", ".g\u200cit/x", "home/x"} {
		_, err := workspace.Plan(home.Dir(root+"/home"), changeBetween(root, tree{}, tree{name: file("1")}, false))
		fails(t, err, fmt.Sprintf("%q", name))
	}
}

func TestAnEditAfterThePlanIsAConflict(t *testing.T) {
	from := tree{"a": file("1"), "b": file("1")}
	home, root := plant(t, from)
	write, err := workspace.Plan(home, changeBetween(root, from, tree{"a": file("2")}, false))
	must(t, err)
	must(t, write.Conflicts())
	must(t, os.WriteFile(root+"/b", []byte("3"), 0o644))
	_, err = write.Apply()
	fails(t, err, "changed b; no file was changed")
	sameTree(t, "after the conflict", scan(t, root), tree{"a": file("1"), "b": file("3")})
}

func TestOfTwoWritersOneWinsWhole(t *testing.T) {
	version := func(data string) tree {
		all := tree{}
		for i := range 150 { // enough to wait for the whole disk
			all[fmt.Sprint(i)] = file(data)
		}
		return all
	}
	home, root := plant(t, version("old"))
	var failures [2]error
	var writers sync.WaitGroup
	for i := range failures {
		change := changeBetween(root, version("old"), version(fmt.Sprint(i)), false)
		writers.Go(func() { _, failures[i] = apply(home, change) })
	}
	writers.Wait()
	winner := slices.Index(failures[:], nil)
	if winner < 0 || !fault.Is(failures[1-winner], fault.Conflict) {
		t.Fatalf("the writers ended with %v", failures)
	}
	sameTree(t, "afterwards", scan(t, root), version(fmt.Sprint(winner)))
}

func TestAFileKeepsItsPermissions(t *testing.T) {
	for _, c := range []struct{ disk, before, after, want fs.FileMode }{
		{0o600, 0o644, 0o644, 0o600},
		{0o600, 0o644, 0o755, 0o700},
		{0o640, 0o644, 0o755, 0o750},
		{0o775, 0o755, 0o644, 0o664},
		{0o444, 0o644, 0o644, 0o444},
		{0o644, 0o644, 0o600, 0o600},
		{0o600, 0o600, 0o644, 0o644},
		{0o755, 0o644, 0, 0o755},
	} {
		home, root := plant(t, tree{"a": {c.disk, "1"}})
		_, err := apply(home, changeBetween(root, tree{"a": {c.before, "1"}}, tree{"a": {c.after, "2"}}, false))
		must(t, err)
		sameTree(t, fmt.Sprint(c), scan(t, root), tree{"a": {c.want, "2"}})
	}
}

func TestAFileKeepsItsAttributes(t *testing.T) {
	home, root := plant(t, tree{"a": file("1")})
	err := unix.Setxattr(root+"/a", "user.tag", []byte("red"), 0)
	if errors.Is(err, unix.ENOTSUP) {
		t.Skip("this disk has no extended attributes")
	}
	must(t, err)
	_, err = apply(home, changeBetween(root, tree{"a": file("1")}, tree{"a": file("2")}, false))
	must(t, err)
	value := make([]byte, 3)
	_, err = unix.Getxattr(root+"/a", "user.tag", value)
	if err != nil || string(value) != "red" {
		t.Fatalf("the attribute is %q, %v", value, err)
	}
}

func TestAReadOnlyFolderStopsTheWriteBeforeItBegins(t *testing.T) {
	from := tree{"a": file("1"), "locked/b": file("1")}
	home, root := plant(t, from)
	must(t, os.Chmod(root+"/locked", 0o555))
	_, err := apply(home, changeBetween(root, from, tree{}, false))
	if os.Geteuid() == 0 { // no folder is read-only to root
		must(t, err)
		return
	}
	defer func() { must(t, os.Chmod(root+"/locked", 0o755)) }()
	fails(t, err, "locked is read-only", "no file was changed")
	sameTree(t, "afterwards", scan(t, root).files(), from)
}

func TestADamagedObjectChangesNothing(t *testing.T) {
	from := tree{"a": file("1"), "b": file("1")}
	home, root := plant(t, from)
	change := changeBetween(root, from, tree{"b": file("2")}, false)
	change.Open = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("3")), nil }
	_, err := apply(home, change)
	fails(t, err, "damaged", "no file was changed")
	sameTree(t, "afterwards", scan(t, root), from)
}

// interrupt kills a write of a and b between the two.
func interrupt(t *testing.T) (home home.Dir, root string, change workspace.Change) {
	from := tree{"a": file("1"), "b": file("1")}
	home, root = plant(t, from)
	change = changeBetween(root, from, tree{"a": file("2"), "b": file("2")}, false)
	for n := 1; scan(t, root)["a"] != file("2"); n++ {
		_, _, _ = atStep(n, kill, func() (string, error) { return apply(home, change) })
	}
	return home, root, change
}

func TestAnEditAfterAKillLosesNeitherVersion(t *testing.T) {
	home, root, change := interrupt(t)
	must(t, os.WriteFile(root+"/a", []byte("mine"), 0o644))
	_, err := apply(home, change)
	fails(t, err, "changed a; an interrupted write may have changed some files (to undo it: perclst restore --files ")
	change.Force = true
	write, err := workspace.Plan(home, change)
	must(t, err)
	id, err := write.Apply()
	must(t, err)
	_, err = undo(home, id, false)
	must(t, err)
	sameTree(t, "after the undo", scan(t, root), tree{"a": file("mine"), "b": file("1")})
	_, err = undo(home, write.Interrupted[len(write.Interrupted)-1], true)
	must(t, err)
	sameTree(t, "after the earlier undo", scan(t, root), tree{"a": file("1"), "b": file("1")})
}

func TestOldUndosGoWithTheirTemporaryFiles(t *testing.T) {
	home, root, _ := interrupt(t)
	writes, err := workspace.UnfinishedWrites(home)
	must(t, err)
	id := writes[len(writes)-1].ID
	_, err = workspace.RemoveOldUndos(home, time.Hour)
	must(t, err)
	_, err = workspace.Undoing(home, id)
	must(t, err)
	_, err = workspace.RemoveOldUndos(home, 0)
	must(t, err)
	_, err = workspace.Undoing(home, id)
	fails(t, err, "no files are saved")
	sameTree(t, "afterwards", scan(t, root), tree{"a": file("2"), "b": file("1")})
}

func TestNamesThatDifferInCaseAreBothWrittenOrNeither(t *testing.T) {
	home, root := plant(t, tree{"a": file("1")})
	to := tree{"a": file("1"), "read.me": file("2"), "READ.ME": file("3")}
	_, folds := os.Lstat(root + "/A")
	_, err := apply(home, changeBetween(root, scan(t, root), to, false))
	if folds == nil {
		fails(t, err, "are one file on this disk", "no file was changed")
		return
	}
	must(t, err)
	sameTree(t, "afterwards", scan(t, root), to)
}

func BenchmarkWrite(b *testing.B) {
	for _, count := range []int{50, 5000, 50000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			home, root := home.Dir(b.TempDir()), b.TempDir()
			trees := [2]tree{{}, {}}
			for i := range count {
				name := fmt.Sprintf("src/%d/%d", i/100, i)
				trees[0][name], trees[1][name] = file("old "+name), file("new "+name)
			}
			_, err := apply(home, changeBetween(root, tree{}, trees[0], false))
			must(b, err)
			changes := [2]workspace.Change{
				changeBetween(root, trees[0], trees[1], false), changeBetween(root, trees[1], trees[0], false),
			}
			for i := 0; b.Loop(); i++ {
				_, err := apply(home, changes[i%2])
				must(b, err)
			}
		})
	}
}
