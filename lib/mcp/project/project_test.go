package project_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"perclst/lib/mcp/projecttest"
)

func TestReadStaysInsideTheProject(t *testing.T) {
	p := projecttest.New(t, map[string]string{"src/a.ts": "\uFEFFa\r\n"})
	other := projecttest.New(t, map[string]string{"b.ts": "b"})
	if err := os.Symlink(other.Root, filepath.Join(p.Root, "link")); err != nil {
		t.Fatal(err)
	}
	if got, err := p.Read("src/../src/a.ts", 100); got != "a\n" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, path := range []string{"../b.ts", "link/b.ts", filepath.Join(other.Root, "b.ts")} {
		if _, err := p.Read(path, 100); err == nil || !strings.Contains(err.Error(), "outside the project") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestOnlyABrokenManifestIsAnError(t *testing.T) {
	p := projecttest.New(t, map[string]string{"bad/package.json": `{"scripts":`})
	if _, err := p.ManifestIn(p.Root); err != nil {
		t.Errorf("a missing one: %v", err)
	}
	_, err := p.ManifestIn(filepath.Join(p.Root, "bad"))
	if err == nil || !strings.HasPrefix(err.Error(), "bad/package.json") {
		t.Errorf("a broken one: %v", err)
	}
}
