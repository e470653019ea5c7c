package workspace_test

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Few names, so that changes often meet. Some differ only in case or in Unicode form.
var names = []string{
	"a", "A", "b", "src", "Src", "build", "x.log", "t.txt", "n.lossy",
	"caf\u00e9", "cafe\u0301", "bad\xff", "-rf", "two words", "line\nbreak", `q"*[\`, ":colon",
}

// generator makes random changes to the files under a root. One that the disk refuses is passed over.
type generator struct {
	*rand.Rand
	t *testing.T
	// outside is a folder beside the root, which links lead to.
	outside string
	serial  int
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) data() []byte {
	g.serial++
	if g.IntN(12) == 0 {
		return pick(g, []byte{}, []byte("the same\n"))
	}
	form := pick(g, "text %d\n", "crlf %d\r\nmixed\n", "\x00binary %d\xff", "kept %d\nsecret line\n", "no end %d")
	return fmt.Appendf(nil, form, g.serial)
}

// existing returns a random path that passes the test, or "".
func (g *generator) existing(root string, test func(fs.FileMode) bool) string {
	all := scan(g.t, root)
	maps.DeleteFunc(all, func(name string, e entry) bool { return !test(e.mode) || strings.Contains(name, ".git") })
	if len(all) == 0 {
		return ""
	}
	return filepath.Join(root, pick(g, slices.Sorted(maps.Keys(all))...))
}

// fresh returns a path whose folder exists.
func (g *generator) fresh(root string) string {
	folder := g.existing(root, fs.FileMode.IsDir)
	if folder == "" || g.IntN(2) == 0 {
		folder = root
	}
	if g.IntN(3) == 0 {
		inner := filepath.Join(folder, pick(g, names...))
		if os.Mkdir(inner, pick[fs.FileMode](g, 0o755, 0o700)) == nil {
			folder = inner
		}
	}
	return filepath.Join(folder, pick(g, names...))
}

func (g *generator) create(full string) {
	file, err := os.OpenFile(full, os.O_WRONLY|os.O_CREATE|os.O_EXCL, pick[fs.FileMode](g, 0o644, 0o644, 0o600, 0o755))
	if err != nil {
		return
	}
	defer file.Close()
	_, err = file.Write(g.data())
	must(g.t, err)
}

func (g *generator) add(root string) {
	full := g.fresh(root)
	switch g.IntN(14) {
	case 0, 1:
		_ = os.Symlink(pick(g, "a", "src", "missing", "bad\xfe", g.outside), full)
	case 2:
		_ = os.Mkdir(full, 0o750)
	case 3:
		_ = os.Link(filepath.Join(g.outside, "a"), full)
	default:
		g.create(full)
	}
}

// nest makes a repository, of the least that git takes for one.
func (g *generator) nest(root string) {
	full := g.fresh(root)
	if os.Mkdir(full, 0o755) != nil {
		return
	}
	must(g.t, os.MkdirAll(full+"/.git/objects", 0o755))
	must(g.t, os.MkdirAll(full+"/.git/refs", 0o755))
	must(g.t, os.WriteFile(full+"/.git/HEAD", []byte("ref: refs/heads/main\n"), 0o644))
	g.create(filepath.Join(full, "a"))
}

func (g *generator) change(root string) {
	file := g.existing(root, fs.FileMode.IsRegular)
	anything := g.existing(root, func(fs.FileMode) bool { return true })
	if file == "" {
		g.add(root)
		return
	}
	switch g.IntN(12) {
	case 0, 1, 2:
		_ = os.WriteFile(file, g.data(), 0o644)
	case 3:
		_ = os.Chmod(file, pick[fs.FileMode](g, 0o644, 0o755, 0o600, 0o664, 0o444))
	case 4:
		_ = os.RemoveAll(anything)
	case 5:
		_ = os.Rename(anything, g.fresh(root))
	case 6:
		_ = os.Rename(anything, filepath.Join(path.Dir(anything), otherSpelling(path.Base(anything))))
	case 7:
		_ = os.RemoveAll(anything)
		g.create(anything)
	case 8:
		_ = os.RemoveAll(anything)
		_ = os.Symlink(pick(g, g.outside, "b"), anything)
	case 9:
		_ = os.Remove(file)
		_ = os.Mkdir(file, 0o755)
		g.create(filepath.Join(file, pick(g, names...)))
	default:
		g.add(root)
	}
}

func otherSpelling(name string) string {
	switch {
	case name == "caf\u00e9":
		return "cafe\u0301"
	case name == strings.ToLower(name):
		return strings.ToUpper(name)
	default:
		return strings.ToLower(name)
	}
}

func (g *generator) changes(root string, count int) {
	for range count {
		g.change(root)
	}
}

func (g *generator) fill(root string) {
	for range 3 + g.IntN(10) {
		g.add(root)
	}
}
