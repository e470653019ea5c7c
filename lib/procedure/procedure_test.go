package procedure

import (
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"perclst/lib/config"
	"perclst/lib/disk"
	"perclst/lib/fault"
	"perclst/lib/home"
)

var quiet = &fault.Log{Out: io.Discard}

func newConfig(t *testing.T) *config.Config {
	return &config.Config{Checkout: disk.Real(t.TempDir()), Home: home.Dir(t.TempDir()), Trusted: true}
}

func write(t *testing.T, root, name, content string) string {
	t.Helper()
	path := filepath.Join(root, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func load(t *testing.T, c *config.Config, name string) Procedure {
	t.Helper()
	p, err := Load(c, name, quiet)
	if err != nil {
		t.Fatal(err)
	}
	return *p
}

func TestTheNearestFolderWins(t *testing.T) {
	c := newConfig(t)
	if got := load(t, c, testUnit); got.Source != "bundled" || got.Body == "" {
		t.Errorf("got %+v, want the bundled one", got)
	}
	for _, at := range []struct{ root, folder string }{
		{string(c.Home), "procedures"}, {c.Checkout, "procedures"}, {c.Checkout, ".perclst/procedures"},
	} {
		want := write(t, at.root, at.folder+"/test-unit.md", "mine")
		if got := load(t, c, "test-unit.md"); got.Path != want {
			t.Errorf("got %s, want %s", got.Path, want)
		}
	}
	if names := Names(c); !slices.IsSorted(names) || len(slices.Compact(slices.Clone(names))) != len(names) {
		t.Errorf("the names are not sorted and distinct: %q", names)
	}
}

const reviewer = "---\ndescription: for: reviews\neffort: high\nallowed-tools: Read, Bash(git diff:*)\n" +
	"disallowed_tools:\n  - Write\n---\nReview.\n"

func TestTheHeaderIsReadHoweverTheFileWasSaved(t *testing.T) {
	c := newConfig(t)
	fromWindows := "\uFEFF" + strings.ReplaceAll(reviewer, "\n", "\r\n")
	for _, document := range []string{reviewer, fromWindows, "\n" + reviewer} {
		want := Procedure{
			Name: "p", Source: "project", Path: write(t, c.Checkout, "procedures/p.md", document),
			Description: "for: reviews", Effort: "high", Body: "Review.",
			AllowedTools: []string{"Read", "Bash(git diff:*)"}, DisallowedTools: []string{"Write"},
		}
		if got := load(t, c, "p"); !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, want %+v", document, got, want)
		}
	}
}

func TestAnUntrustedProjectCanDenyButNotGrant(t *testing.T) {
	c := newConfig(t)
	c.Trusted = false
	write(t, c.Checkout, "procedures/p.md", reviewer)
	if got := load(t, c, "p"); got.AllowedTools != nil || !slices.Equal(got.DisallowedTools, []string{"Write"}) {
		t.Errorf("got %+v", got)
	}
}

func TestNoDenialIsLostSilently(t *testing.T) {
	c := newConfig(t)
	for document, want := range map[string]string{
		"---\ndisallowed_tools: Write\nx":                              "no closing",
		"---\ndisallowed_tools: Write\n----\nx":                        "no closing",
		"---\ndisallowed_tools: Write\nDisallowed-Tools: Edit\n---\nx": "more than once",
		"---\ndisallowed_tools:\n  Write: true\n---\nx":                "must be a list",
	} {
		write(t, c.Checkout, "procedures/p.md", document)
		if _, err := Load(c, "p", quiet); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", document, err, want)
		}
	}
	for _, document := range []string{
		"---\nA rule comes first.", "disallowed_tools: is a key.", reviewer + "disallowed_tools: is a key.",
	} {
		write(t, c.Checkout, "procedures/p.md", document)
		if got := load(t, c, "p"); got.Body == "" {
			t.Errorf("%q has no body", document)
		}
	}
}

func TestRefusals(t *testing.T) {
	c := newConfig(t)
	write(t, c.Checkout, "procedures/torn.md", "---\ndisallowed_tools: [Write\n---\nx")
	write(t, c.Checkout, "procedures/eager.md", "---\neffort: utmost\n---\nx")
	for name, want := range map[string]fault.Code{
		"../p": fault.InvalidInput, "torn": fault.InvalidInput, "eager": fault.InvalidInput,
		"absent": fault.ProcedureNotFound,
	} {
		if _, err := Load(c, name, quiet); !fault.Is(err, want) {
			t.Errorf("%s: got %v, want %v", name, err, want)
		}
	}
}
