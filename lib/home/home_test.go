package home

import (
	"os"
	"path/filepath"
	"testing"

	"perclst/lib/disk"
	"perclst/lib/fault"
)

func TestFind(t *testing.T) {
	t.Chdir(t.TempDir())
	current, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", "/users/u")
	for named, want := range map[string]Dir{
		"": "/users/u/.perclst", "/data/p/": "/data/p", "~/p": "/users/u/p", "p": Dir(current + "/p"),
	} {
		t.Setenv("PERCLST_HOME", named)
		if got, err := Find(); err != nil || got != want {
			t.Errorf("%q: got %q, %v, want %q", named, got, err, want)
		}
	}
	t.Setenv("HOME", "")
	t.Setenv("PERCLST_HOME", "")
	if _, err := Find(); !fault.Is(err, fault.InvalidConfig) {
		t.Errorf("with no home: %v", err)
	}
}

func TestAnIDStaysInItsFolder(t *testing.T) {
	const home = Dir("/h")
	for _, id := range []string{"../../x", "/x", "..", ""} {
		if got := home.SkillLedger(id); filepath.Dir(got) != "/h/skills" {
			t.Errorf("%q leads to %s", id, got)
		}
		if got := home.Waiting(id); filepath.Dir(got) != home.Questions() {
			t.Errorf("%q leads to %s", id, got)
		}
	}
}

func TestScratchIsPrivate(t *testing.T) {
	home := Dir(t.TempDir() + "/new")
	dir, err := home.MakeScratch()
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{dir, home.Scratch(), string(home)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != disk.DirMode {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
}
