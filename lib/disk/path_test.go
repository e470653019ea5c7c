package disk

import (
	"os"
	"path/filepath"
	"testing"
)

const composed, decomposed = "Caf\u00e9", "Cafe\u0301"

func mkdir(t *testing.T, path string) {
	t.Helper()
	if err := os.MkdirAll(path, 0o755); err != nil {
		t.Fatal(err)
	}
}

// Each pair is one folder or two, as the disk under the test decides.
func TestSpellingsCompareAsTheDiskDoes(t *testing.T) {
	for _, pair := range [][2]string{
		{"Projects", "projects"}, {"app", "APP"}, {composed, decomposed}, {decomposed, composed},
		{"\u30ac", "\u30ab\u3099"}, {"\u00c9", "e\u0301"}, {"Stra\u00dfe", "STRASSE"},
	} {
		root := Real(t.TempDir())
		stored, typed := filepath.Join(root, pair[0]), filepath.Join(root, pair[1])
		mkdir(t, stored+"/sub")
		folds := Exists(typed)
		if !folds && os.Getenv("FOLDING_DISK") != "" {
			t.Fatalf("the disk tells %+q apart", pair)
		}
		mkdir(t, typed+"/sub")
		want := typed
		if folds {
			want = stored
		}
		if got := Real(typed + "/sub/New/File"); got != want+"/sub/New/File" {
			t.Errorf("Real gives %+q, want it under %+q", got, want)
		}
		if got := Real(stored); got != stored {
			t.Errorf("Real changes %+q to %+q", stored, got)
		}
		if SamePath(stored, typed) != folds {
			t.Errorf("SamePath of %+q is not %t", pair, folds)
		}
		for path, below := range map[string]string{typed: ".", typed + "/sub/x": "sub/x"} {
			if got, inside := Within(stored, path); inside != folds || inside && got != below {
				t.Errorf("Within(%+q, %+q) = %q, %t", stored, path, got, inside)
			}
		}
		for _, path := range []string{typed + "2/x", typed + "/../x", root} {
			if _, inside := Within(stored, path); inside {
				t.Errorf("%+q counts as inside %+q", path, stored)
			}
		}
	}
}

func TestRealRespellsTheTargetOfALink(t *testing.T) {
	root := Real(t.TempDir())
	mkdir(t, root+"/Target")
	target := "Target"
	if Exists(root + "/target") {
		target = "target"
	}
	if err := os.Symlink(target, root+"/link"); err != nil {
		t.Fatal(err)
	}
	if got := Real(root + "/link/x"); got != root+"/Target/x" {
		t.Errorf("got %s", got)
	}
}

func TestFoldKeepsBytesThatAreNotTextApart(t *testing.T) {
	if Fold("a\xff") == Fold("a\xfe") {
		t.Error("two names have one key")
	}
	if got := Fold("X.LOG/A\xff"); got != "x.log/A\xff" {
		t.Errorf("the folder of such a name is folded to %q", got)
	}
}
